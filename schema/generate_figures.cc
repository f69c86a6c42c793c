// Writes schema/figures.h, given protoc's descriptors of snapshot.proto on
// standard input. Fails the build on a field that the generic loops could not
// read safely.

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <set>
#include <span>
#include <string>

#include "google/protobuf/descriptor.upb.h"
#include "schema/snapshot.upb.h"

namespace heldmem::schema {
namespace {

using FileProto = google_protobuf_FileDescriptorProto;
using EnumProto = google_protobuf_EnumDescriptorProto;
using MessageProto = google_protobuf_DescriptorProto;
using FieldProto = google_protobuf_FieldDescriptorProto;

// In Profile, the fields below this are pprof's.
constexpr int kFirstOwnNumber = 7000;

[[noreturn]] void Fail(const std::string& problem) {
  std::cerr << "snapshot.proto: " << problem << "\n";
  std::exit(1);
}

template <typename Parent, typename Element>
std::span<Element> Each(Element* (*getter)(const Parent*, size_t*),
                        const Parent* parent) {
  size_t size = 0;
  Element* elements = getter(parent, &size);
  return {elements, size};
}

std::string String(upb_StringView text) { return {text.data, text.size}; }

std::string NameOf(const MessageProto* message) {
  return String(google_protobuf_DescriptorProto_name(message));
}

std::string NameOf(const FieldProto* field) {
  return String(google_protobuf_FieldDescriptorProto_name(field));
}

// "in_use" and "IN_USE" become "kInUse".
std::string Constant(const std::string& name) {
  std::string constant = "k";
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '_') continue;
    const bool starts_word = i == 0 || name[i - 1] == '_';
    constant += static_cast<char>(starts_word ? std::toupper(name[i])
                                              : std::tolower(name[i]));
  }
  return constant;
}

void WriteNumbers(const MessageProto* message) {
  std::cout << "struct " << NameOf(message) << " {\n  enum {\n";
  for (const FieldProto* field :
       Each(google_protobuf_DescriptorProto_field, message)) {
    std::cout << "    " << Constant(NameOf(field)) << " = "
              << google_protobuf_FieldDescriptorProto_number(field) << ",\n";
  }
  std::cout << "  };\n};\n\n";
}

void WriteEnum(const EnumProto* type) {
  const std::string name =
      String(google_protobuf_EnumDescriptorProto_name(type));
  std::string cases, for_unknown;
  std::cout << "enum class " << name << " : int32_t {\n";
  for (const auto* value :
       Each(google_protobuf_EnumDescriptorProto_value, type)) {
    const std::string constant =
        Constant(String(google_protobuf_EnumValueDescriptorProto_name(value)));
    std::cout << "  " << constant << " = "
              << google_protobuf_EnumValueDescriptorProto_number(value)
              << ",\n";
    cases.append("    case ").append(name).append("::" + constant + ":\n");
    const auto* options =
        google_protobuf_EnumValueDescriptorProto_options(value);
    if (options != nullptr && heldmem_for_unknown(options)) {
      for_unknown = constant;
    }
  }
  if (for_unknown.empty()) Fail(name + " needs a value that is for_unknown");
  std::cout << "};\n\n// `value` if it is declared, or else what stands in.\n"
            << "constexpr " << name << " Known(" << name << " value) {\n"
            << "  switch (value) {\n"
            << cases << "      return value;\n  }\n"
            << "  return " << name << "::" << for_unknown << ";\n}\n\n";
}

class StructWriter {
 public:
  StructWriter(const FileProto* file, upb_Arena* arena)
      : file_(file), default_rules_(heldmem_Rules_new(arena)) {}

  // Writes the structs that it needs first. Of Profile, only the fields that
  // are heldmem's own messages count.
  void Write(const std::string& message, const std::string& name) {
    if (!written_.insert(name).second) return;
    std::string members, visits;
    for (const FieldProto* field :
         Each(google_protobuf_DescriptorProto_field, Find(message))) {
      if (message == "Profile" && !IsOwnMessage(field)) continue;
      members += "  " + MemberType(field) + " " + NameOf(field) + " = {};\n";
      visits += "    visit(" + Declaration(field) + ",\n          each." +
                NameOf(field) + "...);\n";
    }
    std::cout
        << "template <typename Storage>\nstruct " << name << " {\n"
        << members << "\n  static constexpr bool kIsMessage = true;\n"
        << "  // Calls visit(Field, each.member...) for every member in turn.\n"
        << "  template <typename Visit, typename... Each>\n"
        << "  static constexpr void ForEachField(Visit visit, Each&... each) "
        << "{\n"
        << visits << "  }\n"
        << "  bool operator==(const " << name << "&) const = default;\n};\n\n";
  }

 private:
  static bool IsOwnMessage(const FieldProto* field) {
    return google_protobuf_FieldDescriptorProto_number(field) >=
               kFirstOwnNumber &&
           google_protobuf_FieldDescriptorProto_type(field) ==
               google_protobuf_FieldDescriptorProto_TYPE_MESSAGE;
  }

  const MessageProto* Find(const std::string& name) const {
    for (const MessageProto* message :
         Each(google_protobuf_FileDescriptorProto_message_type, file_)) {
      if (NameOf(message) == name) return message;
    }
    Fail(name + " must be declared at the top level");
  }

  const heldmem_Rules* RulesOf(const FieldProto* field) const {
    const auto* options = google_protobuf_FieldDescriptorProto_options(field);
    return options != nullptr && heldmem_has_rules(options)
               ? heldmem_rules(options)
               : default_rules_;
  }

  std::string ElementType(const FieldProto* field) {
    std::string named =
        String(google_protobuf_FieldDescriptorProto_type_name(field));
    named.erase(0, named.rfind('.') + 1);
    switch (google_protobuf_FieldDescriptorProto_type(field)) {
      case google_protobuf_FieldDescriptorProto_TYPE_UINT64:
        return "uint64_t";
      case google_protobuf_FieldDescriptorProto_TYPE_UINT32:
        return "uint32_t";
      case google_protobuf_FieldDescriptorProto_TYPE_BOOL:
        return "bool";
      case google_protobuf_FieldDescriptorProto_TYPE_BYTES:
        return "typename Storage::Text";
      case google_protobuf_FieldDescriptorProto_TYPE_ENUM:
        return named;
      case google_protobuf_FieldDescriptorProto_TYPE_MESSAGE:
        Write(named, named);
        return named + "<Storage>";
      default:
        Fail(NameOf(field) +
             " must be uint64, uint32, bool, bytes, an enum or a message");
    }
  }

  std::string MemberType(const FieldProto* field) {
    std::string type = ElementType(field);
    if (google_protobuf_FieldDescriptorProto_label(field) ==
        google_protobuf_FieldDescriptorProto_LABEL_REPEATED) {
      const heldmem_Rules* rules = RulesOf(field);
      if (heldmem_Rules_most(rules) == 0 ||
          heldmem_Rules_noun(rules).size == 0) {
        Fail("the list " + NameOf(field) + " needs the rules most and noun");
      }
      return "typename Storage::template List<" + type + ">";
    }
    return google_protobuf_FieldDescriptorProto_proto3_optional(field)
               ? "std::optional<" + type + ">"
               : type;
  }

  std::string Declaration(const FieldProto* field) const {
    const heldmem_Rules* rules = RulesOf(field);
    using std::to_string;
    return "Field{" +
           to_string(google_protobuf_FieldDescriptorProto_number(field)) +
           ", \"" + NameOf(field) + "\", Sum{" +
           to_string(heldmem_Rules_sum(rules)) + "}, \"" +
           String(heldmem_Rules_if_mixed(rules)) + "\", " +
           (heldmem_Rules_unbounded(rules) ? "true, " : "false, ") +
           (heldmem_Rules_required(rules) ? "true, " : "false, ") +
           to_string(heldmem_Rules_most(rules)) + ", \"" +
           String(heldmem_Rules_noun(rules)) + "\"}";
  }

  const FileProto* file_;
  const heldmem_Rules* default_rules_;
  std::set<std::string> written_;
};

void WriteHeader(const std::string& descriptors) {
  upb_Arena* arena = upb_Arena_New();
  upb_ExtensionRegistry* options = upb_ExtensionRegistry_New(arena);
  upb_ExtensionRegistry_Add(options, &heldmem_rules_ext);
  upb_ExtensionRegistry_Add(options, &heldmem_for_unknown_ext);
  const auto* files = google_protobuf_FileDescriptorSet_parse_ex(
      descriptors.data(), descriptors.size(), options, 0, arena);
  if (files == nullptr) Fail("cannot parse its descriptors");
  const FileProto* file =
      Each(google_protobuf_FileDescriptorSet_file, files).front();

  std::cout
      << R"(// Generated from schema/snapshot.proto, which explains every figure.
// Figures holds all that a snapshot says of its process as a whole.

#ifndef HELDMEM_SCHEMA_FIGURES_H_
#define HELDMEM_SCHEMA_FIGURES_H_

#include "schema/field.h"

namespace heldmem::schema {
namespace field {

)";
  for (const MessageProto* message :
       Each(google_protobuf_FileDescriptorProto_message_type, file)) {
    WriteNumbers(message);
  }
  std::cout << "}  // namespace field\n\n";
  for (const EnumProto* type :
       Each(google_protobuf_FileDescriptorProto_enum_type, file)) {
    WriteEnum(type);
  }
  StructWriter(file, arena).Write("Profile", "Figures");
  std::cout << "}  // namespace heldmem::schema\n\n"
            << "#endif  // HELDMEM_SCHEMA_FIGURES_H_\n";
}

}  // namespace
}  // namespace heldmem::schema

int main() {
  heldmem::schema::WriteHeader({std::istreambuf_iterator<char>(std::cin), {}});
}
