#include "core/files.hpp"

#include "core/log.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using namespace std::string_literals;

TEST(Files, TextReadsAlikeHoweverItWasSaved) {
  const ScratchFolder folder;
  for (const std::string& bytes :
       {"µ\nb\n"s, "\xef\xbb\xbfµ\r\nb\r\n"s, "µ\rb\r"s, "\xff\xfe\xb5\0\r\0\n\0b\0\n\0"s,
        "\xfe\xff\0\xb5\0\n\0b\0\n"s}) {
    folder.write("file", bytes);
    EXPECT_EQ(read_text_file(folder / "file"), "µ\nb\n");
  }
  folder.write("file", "4\u00a0MiB \x1b[1;31m4\u202fMiB\x1b[0m");
  EXPECT_EQ(read_text_file(folder / "file"), "4 MiB 4 MiB");
}

TEST(Files, WhatIsNotTextIsRefused) {
  const ScratchFolder folder;
  folder.write("binary", "a\0b"s);
  EXPECT_THAT(refusal([&] { read_text_file(folder / "binary"); }), HasSubstr("not a text file"));
  EXPECT_THAT(refusal([&] { read_text_file(folder / "absent"); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal([&] { read_text_file(folder.path()); }), HasSubstr("directory"));
}

TEST(Files, OnlyVerboseNamesEachFileAndItsSize) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder / "out";
  const auto logged = [&](bool verbose) {
    testing::internal::CaptureStderr();
    is_verbose = verbose;
    write_output_file(path, "first", Existing::replace);
    read_text_file(path);
    is_verbose = false;
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(logged(false), "");
  EXPECT_THAT(logged(true), AllOf(HasSubstr("wrote " + path.string() + " (5 B)"),
                                  HasSubstr("read " + path.string() + " (5 B)")));
}

TEST(Files, AnOutputIsReplacedOnlyOnRequest) {
  const ScratchFolder folder;
  write_output_file(folder / "out", "first", Existing::keep);
  EXPECT_THAT(refusal([&] { write_output_file(folder / "out", "second", Existing::keep); }),
              HasSubstr("--force"));
  EXPECT_EQ(read_text_file(folder / "out"), "first");
  write_output_file(folder / "out", "third", Existing::replace);
  EXPECT_EQ(read_text_file(folder / "out"), "third");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, AnOutputThatWasOutdatedWhileItWasWrittenIsDropped) {
  const ScratchFolder folder;
  write_output_file(folder / "out", "so far", Existing::replace, [] { return false; });
  EXPECT_EQ(read_text_file(folder / "out"), "so far");
  write_output_file(folder / "out", "stale", Existing::replace, [&] {
    folder.write("out", "final");
    return true;
  });
  EXPECT_EQ(read_text_file(folder / "out"), "final");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace crosstalk
