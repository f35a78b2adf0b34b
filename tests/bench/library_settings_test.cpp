#include "bench/host/library_settings.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(LibrarySettings, TheEnvironmentComesBeforeTheUsersFileAndThatBeforeTheSites) {
  const ScratchFolder folder;
  folder.write("site.conf", "# OCI\nNCCL_IB_TC=41\nNCCL_IB_SL=1\nNCCL_IB_GID_INDEX=0x3\n");
  folder.write(".nccl.conf", "NCCL_IB_TC=52\nNCCL_IB_SL=2\n#NCCL_ALGO=Tree\nNCCL_PROTO = LL");
  const ScopedVariable home("HOME", folder.path());
  const ScopedVariable level("NCCL_IB_SL", "3");
  const ScopedVariable secret("NCCL_PLUGIN_TOKEN", "hush");
  const LibrarySettings settings = read_library_settings(folder / "site.conf");
  EXPECT_EQ(settings.number("NCCL_IB_SL", 15), 3);
  EXPECT_EQ(settings.number("NCCL_IB_TC", 255), 52);
  EXPECT_EQ(settings.number("NCCL_IB_GID_INDEX", 255), 3);
  for (const char* left : {"NCCL_ALGO", "NCCL_PROTO", "NCCL_PROTO ", "NCCL_PLUGIN_TOKEN"})
    EXPECT_FALSE(settings.values.contains(left)) << left;

  const ScopedVariable named("NCCL_CONF_FILE", folder / "none.conf");
  EXPECT_EQ(read_library_settings(folder / "site.conf").number("NCCL_IB_TC", 255), 41);
}

TEST(LibrarySettings, ANumberOutOfRangeIsRefusedAndMinusOneIsNone) {
  const auto class_in = [](const char* text) {
    return LibrarySettings{{{"NCCL_IB_TC", text}}}.number("NCCL_IB_TC", 255);
  };
  EXPECT_EQ(class_in("-1"), std::nullopt);
  for (const char* text : {"256", "high"})
    EXPECT_THAT(refusal([&] { class_in(text); }), HasSubstr("NCCL_IB_TC is"));
}

}  // namespace
}  // namespace crosstalk
