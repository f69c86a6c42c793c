#include "cli/manual/completion.h"

#include <algorithm>
#include <string_view>

#include "util/text.h"

namespace heldmem::cli {
namespace {

// What can be offered for a value or an argument.
enum class Kind { kNothing, kWords, kFile, kFolder, kPid, kProgram };

Kind KindOf(const Option& option) {
  if (!option.choices.empty()) return Kind::kWords;
  if (option.IsArgument()) {
    return option.names.starts_with("PID") ? Kind::kPid : Kind::kFile;
  }
  if (option.placeholder == "FILE") return Kind::kFile;
  return option.placeholder == "D" ? Kind::kFolder : Kind::kNothing;
}

Kind KindOfArguments(const Command& command) {
  if (command.program != nullptr) return Kind::kProgram;
  const auto first = std::ranges::find_if(command.options, &Option::IsArgument);
  return first == command.options.end() ? Kind::kNothing : KindOf(*first);
}

// Calls `visit` with each option and each of its names, arguments left out.
template <typename Visit>
void ForEachFlag(const Command& command, Visit visit) {
  const Option help = {"--help", "", "Print the options and exit", "", {}};
  for (const Option& option : command.options) {
    if (option.IsArgument()) continue;
    for (const std::string_view name : Split(option.names, ",")) {
      visit(option, std::string(name));
    }
  }
  visit(help, help.names);
}

std::string Words(const Option& option) {
  std::string words;
  for (const std::string& word : option.choices) {
    words += (words.empty() ? "" : " ") + word;
  }
  return words;
}

// As all three shells read it.
std::string Quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string BashOffer(Kind kind, const std::string& words = "") {
  switch (kind) {
    case Kind::kWords:
      return "-W " + Quoted(words);
    case Kind::kFile:
      return "-f";
    case Kind::kFolder:
      return "-d";
    case Kind::kPid:
      return R"sh(-W "$(cd /proc && echo [0-9]*)")sh";
    case Kind::kProgram:
      return "-c";
    case Kind::kNothing:
      break;
  }
  return "-W ''";
}

std::string ZshOffer(Kind kind, const std::string& words = "") {
  switch (kind) {
    case Kind::kWords:
      return "(" + words + ")";
    case Kind::kFile:
      return "_files";
    case Kind::kFolder:
      return "_directories";
    case Kind::kPid:
      return "_pids";
    case Kind::kProgram:
      return "_normal";
    case Kind::kNothing:
      break;
  }
  return " ";
}

std::string FishOffer(Kind kind, const std::string& words = "") {
  switch (kind) {
    case Kind::kWords:
      return " -f -a " + Quoted(words);
    case Kind::kFile:
      return " -F";
    case Kind::kFolder:
      return " -f -a '(__fish_complete_directories)'";
    case Kind::kPid:
      return " -f -a '(__fish_complete_pids)'";
    case Kind::kProgram:
      return " -F -a '(__fish_complete_command)'";
    case Kind::kNothing:
      break;
  }
  return " -f";
}

std::string ZshSpecification(const Option& option, const std::string& name) {
  const bool has_value = !option.placeholder.empty();
  std::string text = (option.repeats ? "*" : "") + name;
  text += has_value && name.starts_with("--") ? "=[" : "[";
  for (const char c : option.help) {
    if (c == '[' || c == ']' || c == '\\') text += '\\';
    text += c;
  }
  text += "]";
  if (!has_value) return text;
  return text + ":" + option.placeholder + ":" +
         ZshOffer(KindOf(option), Words(option));
}

}  // namespace

std::string BashCompletion(const std::vector<Command>& commands) {
  std::string names = "--help --version", cases;
  for (const Command& command : commands) {
    names += " " + command.name;
    std::string flags;
    ForEachFlag(command, [&](const Option& option, const std::string& name) {
      flags += " " + name;
      if (option.placeholder.empty()) return;
      cases += "    " + Quoted(command.name + " " + name + " ") + "*) offer=(" +
               BashOffer(KindOf(option), Words(option)) + ") ;;\n";
    });
    cases += "    '" + command.name + " '*' -') offer=(-W " + Quoted(flags) +
             ") ;;\n    '" + command.name + " '*) offer=(" +
             BashOffer(KindOfArguments(command)) + ") ;;\n";
  }
  return R"sh(# Completion of heldmem for bash.
_heldmem() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  local command=${COMP_WORDS[1]} offer=(-f)
  # Bash splits --name=value into three words.
  [[ $word == = ]] && word=
  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}
  ((COMP_CWORD == 1)) && command=heldmem
  # What follows the program's name is the program's.
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD-1} " == *' -- '* ]] && command=
  case "$command $before ${word:0:1}" in
    'heldmem '*) offer=(-W )sh" +
         Quoted(names) + ") ;;\n" + cases + R"sh(  esac
  mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$word")
}
complete -o filenames -F _heldmem heldmem
)sh";
}

std::string ZshCompletion(const std::vector<Command>& commands) {
  std::string summaries, cases;
  for (const Command& command : commands) {
    summaries += "  " + Quoted(command.name + ":" + command.summary) + "\n";
    cases += "  " + command.name + ") _arguments -S";
    const Kind arguments = KindOfArguments(command);
    if (arguments == Kind::kProgram) cases += " -A '-*'";
    ForEachFlag(command, [&](const Option& option, const std::string& name) {
      cases += " \\\n    " + Quoted(ZshSpecification(option, name));
    });
    if (arguments != Kind::kNothing) {
      cases +=
          " \\\n    " + Quoted((arguments == Kind::kProgram ? "*:::command:"
                                                            : "*:argument:") +
                               ZshOffer(arguments));
    }
    cases += " ;;\n";
  }
  return "#compdef heldmem\nlocal -a subcommands=(\n" + summaries + R"sh()
if ((CURRENT == 2)); then
  _describe subcommand subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
)sh" + cases +
         "esac\n";
}

std::string FishCompletion(const std::vector<Command>& commands) {
  std::string script =
      "# Completion of heldmem for fish.\ncomplete -c heldmem -f\n";
  for (const Command& command : commands) {
    script += "complete -c heldmem -n __fish_use_subcommand -a " +
              command.name + " -d " + Quoted(command.summary) + "\n";
    const std::string within =
        "complete -c heldmem -n '__fish_seen_subcommand_from " + command.name +
        "'";
    ForEachFlag(command, [&](const Option& option, const std::string& name) {
      script += within + (name.starts_with("--") ? " -l " + name.substr(2)
                                                 : " -s " + name.substr(1));
      if (!option.placeholder.empty()) {
        script += " -r" + FishOffer(KindOf(option), Words(option));
      }
      script += " -d " + Quoted(option.help) + "\n";
    });
    script += within + FishOffer(KindOfArguments(command)) + "\n";
  }
  return script;
}

}  // namespace heldmem::cli
