#include "patterns/matrix_file.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

std::string described(std::string_view text) {
  std::string description;
  for (const Message& message : parse_matrix(text, "m.csv", 3))
    description += fmt::format("{}>{}:{} ", message.source, message.destination, message.bytes);
  return description;
}

TEST(MatrixFile, ReadsAlikeHoweverItIsLaidOut) {
  for (const char* text :
       {"0,1,1024\n2,0,5\n", "source,destination,bytes\n0,1,1KiB\n2,0,5", "0 1  1024\n2 0 5\n",
        "Traffic of May\n\nBytes;Src;Dst;Note\n5;2;0;x\n;;\n1024;0;1\n",
        "Traffic, May\nsrc dst bytes\n0 1 1024\n2 0 5\n",
        "#,src,dst,bytes\n#,,,\n1,0,1,1024\n2,2,0,5\n", "src,dst,size,unit\n0,1,1,KiB\n2,0,5,B\n",
        "0\t1\t1000\n2\t0\t5\n0\t1\t24\n1\t1\t0"})
    EXPECT_EQ(described(text), "0>1:1024 2>0:5 ") << text;
}

TEST(MatrixFile, ReadsNumbersAsNumpySavesThem) {
  EXPECT_EQ(described("2.000000000000000000e+00 0.000000000000000000e+00 1.024000000000000000e+03"),
            "2>0:1024 ");
  EXPECT_THAT(refusal([] { described("0,1,5\n1.5e+00,2,5"); }), HasSubstr("is not a rank"));
}

TEST(MatrixFile, TheRestOfASizeIsNeverTakenForARemark) {
  EXPECT_EQ(described("0,1,5,the big flow"), "0>1:5 ");
  EXPECT_EQ(described("bytes,src,dst\n5,0,1,the big flow"), "0>1:5 ");
  EXPECT_EQ(described("src,dst,size,unit\n0,1,1,KiB,the big flow"), "0>1:1024 ");
  for (const char* text : {"0,1,1,5 MiB", "0,1,1,024 KiB", "0,1,4,MiB each step",
                           "src,dst,bytes,note\n0,1,1,5MiB,the big flow"})
    EXPECT_THAT(refusal([&] { described(text); }), HasSubstr("this row has")) << text;
}

TEST(MatrixFile, ABadRowIsNamed) {
  const auto complaint = [](const char* text) { return refusal([&] { described(text); }); };
  EXPECT_THAT(complaint("0,1,5\n0,3,5"), HasSubstr("m.csv:2: rank 3 is not in this job"));
  EXPECT_THAT(complaint("0,1,1,000"), HasSubstr("m.csv:1: this row has 4 cells"));
  EXPECT_THAT(complaint("src,dst,bytes,note\n0,1,1,024,"), HasSubstr("ambiguous"));
  EXPECT_THAT(complaint("src,dst,bytes,note\n0,1,65,536"), HasSubstr("write 65536, or 65B"));
  EXPECT_THAT(complaint("0;1;1.000"), HasSubstr("ambiguous"));
  EXPECT_THAT(complaint("0,1,5\n#REF!,2,5"), HasSubstr("m.csv:2: '#REF!' is not a rank"));
  EXPECT_THAT(complaint("1,1,5"), HasSubstr("sends to itself"));
  EXPECT_THAT(complaint("src,dst,megabytes\n0,1,5"), HasSubstr("m.csv:1:"));
  EXPECT_THAT(complaint("src,dst,bytes\n"), HasSubstr("no traffic"));
}

}  // namespace
}  // namespace crosstalk
