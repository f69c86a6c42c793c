#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/find_object.h"
#include "platform/loader/launch.h"
#include "platform/loader/loaded_object.h"
#include "unwind/buffer_source.h"
#include "unwind/elf_symbols.h"

namespace heldmem {
namespace {

using Names = std::vector<std::string>;

struct Symbol {
  std::string name;
  uint64_t start;
  uint64_t size;
  uint8_t type = STT_FUNC;
  uint16_t section = 1;
};

Names NamesAt(const std::vector<Symbol>& symbols,
              const std::vector<uint64_t>& addresses) {
  std::string file, strings(1, '\0');
  for (const Symbol& symbol : symbols) {
    const Elf64_Sym entry = {static_cast<uint32_t>(strings.size()),
                             symbol.type,
                             0,
                             symbol.section,
                             symbol.start,
                             symbol.size};
    file.append(reinterpret_cast<const char*>(&entry), sizeof entry);
    strings += symbol.name + '\0';
  }
  const SymbolTable table = {0, symbols.size(), file.size(), strings.size()};
  file += strings;
  const BufferSource source(file);

  std::vector<SymbolQuery> queries(addresses.size());
  for (size_t i = 0; i < queries.size(); ++i) queries[i].address = addresses[i];
  Elf64_Sym buffer[2];
  MatchSymbols(source, table, queries, buffer);
  Names names;
  for (const SymbolQuery& query : queries) {
    char text[400];
    names.emplace_back(ReadSymbolName(source, table, query.name, text));
  }
  return names;
}

TEST(ElfSymbols, NeverNamesAnAddressAfterANeighbour) {
  EXPECT_EQ(NamesAt({{"late", 200, 10}, {"label", 150, 0}, {"early", 100, 10}},
                    {99, 100, 109, 110, 150, 199, 200, 210, UINT64_MAX}),
            Names({"", "early", "early", "", "", "", "late", "", ""}));
}

TEST(ElfSymbols, IgnoresWhatIsNotAFunctionOfThisFile) {
  EXPECT_EQ(NamesAt({{"data", 0, 99, STT_OBJECT},
                     {"thread_data", 0, 99, STT_TLS},
                     {"imported", 0, 99, STT_FUNC, SHN_UNDEF},
                     {"constant", 0, 99, STT_NOTYPE, SHN_ABS}},
                    {5}),
            Names({""}));
}

TEST(ElfSymbols, PrefersTheInnermostAndPlainestInEitherOrder) {
  const std::vector<Symbol> symbols = {{"outer", 0, 100},
                                       {"__strdup", 10, 10},
                                       {"strdup@@GLIBC_2.2.5", 10, 10},
                                       {"strdup_alias", 10, 10}};
  const Names expected = {"outer", "strdup", "strdup", "outer"};
  EXPECT_EQ(NamesAt(symbols, {9, 10, 19, 20}), expected);
  EXPECT_EQ(NamesAt({symbols.rbegin(), symbols.rend()}, {9, 10, 19, 20}),
            expected);
}

TEST(ElfSymbols, CutsOnlyNamesThatDoNotFit) {
  const std::string fits(300, 'a');
  EXPECT_EQ(NamesAt({{fits, 0, 1}, {std::string(500, 'b'), 1, 1}}, {0, 1}),
            Names({fits, std::string(400, 'b')}));
}

class Loader : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    RememberLaunch();
    PrepareToFindObjects();
  }
};

const link_map* Open(const char* name) {
  return static_cast<const link_map*>(dlopen(name, RTLD_NOW));
}

TEST_F(Loader, FindsTheObjectThatDladdrFinds) {
  ASSERT_NE(Open("libresolv.so.2"), nullptr);
  for (const link_map* map = MainObject(); map != nullptr; map = map->l_next) {
    const std::optional<ElfLayout> layout = ReadLoadedLayout(*map);
    ASSERT_TRUE(layout) << map->l_name;
    for (const uint64_t offset : {layout->extent.start, layout->code.start,
                                  layout->code.end - 1, layout->dynamic}) {
      const uintptr_t address = map->l_addr + offset;
      Dl_info info;
      void* expected = nullptr;
      dladdr1(reinterpret_cast<void*>(address), &info, &expected,
              RTLD_DL_LINKMAP);
      EXPECT_EQ(expected, map) << map->l_name;
      EXPECT_EQ(FindObjectInLoaderList(address), expected) << map->l_name;
      EXPECT_EQ(FindObject(address), expected) << map->l_name;
    }
  }
}

TEST_F(Loader, FindsNoObjectForOtherMemory) {
  const std::vector<char> heap(1 << 20);
  for (const uintptr_t address :
       {uintptr_t{0}, UINTPTR_MAX, reinterpret_cast<uintptr_t>(heap.data()),
        reinterpret_cast<uintptr_t>(__builtin_frame_address(0))}) {
    EXPECT_EQ(FindObjectInLoaderList(address), nullptr);
  }
}

TEST_F(Loader, BindsEveryFunctionOfLibcAsDlsymDoes) {
  void* handle = dlopen("libc.so.6", RTLD_NOW);
  const LoadedObject libc(*static_cast<const link_map*>(handle));
  std::set<std::string> names;
  for (const Elf64_Sym& symbol : libc.symbols()) {
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx != 0 && (type == STT_FUNC || type == STT_GNU_IFUNC)) {
      names.emplace(&libc.strings()[symbol.st_name]);
    }
  }
  EXPECT_GT(names.size(), 1500U);
  for (const std::string& name : names) {
    EXPECT_EQ(libc.FindAddress(name), dlsym(handle, name.c_str())) << name;
  }
  EXPECT_EQ(libc.FindAddress("no_such_function"), nullptr);
  EXPECT_EQ(libc.FindAddress("__tls_get_addr"), nullptr) << "only imported";
}

TEST_F(Loader, FindsTheNextDefinitionAsDlsymDoes) {
  for (const char* name : {"malloc", "memcpy", "dlclose", "_Znwm", "no_such"}) {
    EXPECT_EQ(FindNextDefinition(name).address, dlsym(RTLD_NEXT, name)) << name;
  }
}

TEST_F(Loader, TellsAFileFromAnotherByItsIdentity) {
  const link_map& libc = *Open("libc.so.6");
  const File file = File::Open(libc.l_name);
  const ElfIdentity on_disk = ReadFileLayout(FileSource(file)).value().identity;
  EXPECT_TRUE(on_disk == ReadLoadedLayout(libc).value().identity);
  EXPECT_FALSE(on_disk == ReadLoadedLayout(*MainObject()).value().identity);
  EXPECT_FALSE(ReadFileLayout(BufferSource(std::string(999, 'x'))));
}

}  // namespace
}  // namespace heldmem
