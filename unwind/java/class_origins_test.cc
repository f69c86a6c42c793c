#include "unwind/java/class_origins.h"

#include <memory>

#include "gtest/gtest.h"

namespace heldmem {
namespace {

using enum ClassOrigin;

std::unique_ptr<ClassOrigins> LaunchedWith(
    std::initializer_list<std::string_view> options) {
  JavaLaunch launch;
  for (const std::string_view option : options) launch.TakeOption(option);
  auto origins = std::make_unique<ClassOrigins>();
  origins->Learn(launch);
  return origins;
}

TEST(ClassOrigins, TellTheMainFolderFromOthers) {
  const auto origins = LaunchedWith(
      {"-Dsun.java.command=shop.web.Main 80", "-Djava.class.path=app:lib"});
  for (const char* path :
       {"/srv/app/shop/web/Main.class", "/srv/app/tax/Rate.class",
        "/srv/lib/org/db/Driver.class", "/srv/app/notes/Read.txt"}) {
    origins->NoticeFile(path);
  }
  EXPECT_EQ(origins->main_package(), "shop.web");
  EXPECT_EQ(origins->OfMethod("shop.web.Cart$1.add"), kMainFolder);
  EXPECT_EQ(origins->OfMethod("tax.Rate.of"), kMainFolder);
  EXPECT_EQ(origins->OfMethod("org.db.Driver.connect"), kDependency);
  EXPECT_EQ(origins->OfMethod("notes.Read.all"), kOther);
}

TEST(ClassOrigins, KnowTheClassesOfAWebApplication) {
  const auto origins = LaunchedWith({});
  origins->NoticeFile("/srv/webapps/ROOT/WEB-INF/classes/shop/Cart.class");
  EXPECT_EQ(origins->OfMethod("shop.Cart.add"), kApplication);
  EXPECT_EQ(origins->OfMethod("classes.shop.Cart.add"), kOther);
}

TEST(ClassOrigins, PassOverWhatIsNoJar) {
  const auto origins =
      LaunchedWith({"-Dsun.java.command=Main",
                    "-Djava.class.path=/dev/zero:/:/proc/self/exe:/missing::"});
  EXPECT_EQ(origins->path_jars(), 0);
  EXPECT_EQ(origins->OfMethod("Main.main"), kOther);
}

}  // namespace
}  // namespace heldmem
