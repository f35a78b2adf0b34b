#include "core/csv.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

using namespace std::chrono_literals;

TEST(Units, SizesAreDecimalOrBinaryAsWritten) {
  const std::vector<std::pair<std::string, Bytes>> cases{{"4096", 4096},
                                                         {"7B", 7},
                                                         {"4MB", 4'000'000},
                                                         {"4MiB", 4 << 20},
                                                         {"4M", 4 << 20},
                                                         {"4 mib", 4 << 20},
                                                         {"1.5KiB", 1536},
                                                         {"2kB", 2000},
                                                         {"5GiB", 5 * gibibyte},
                                                         {"1e6", 1'000'000},
                                                         {"4294967297", 4 * gibibyte + 1}};
  for (const auto& [text, bytes] : cases) EXPECT_EQ(parse_size(text), bytes) << text;
}

TEST(Units, DoubtfulSizesAreRefused) {
  EXPECT_THAT(refusal([] { parse_size("4Mb"); }), HasSubstr("bits"));
  EXPECT_THAT(refusal([] { parse_size("4Gib"); }), HasSubstr("bits"));
  EXPECT_THAT(refusal([] { parse_size("4.000"); }), HasSubstr("ambiguous"));
  EXPECT_THAT(refusal([] { parse_size("1,5MB"); }), HasSubstr("ambiguous"));
  EXPECT_THAT(refusal([] { parse_size("4ms"); }), HasSubstr("no unit of size"));
  EXPECT_THAT(refusal([] { parse_size("2TiB"); }), HasSubstr("largest"));
  for (const char* text : {"", "-1", "nan", "inf", "1.5", "MiB", "0x10", "4iB"})
    EXPECT_THROW(parse_size(text), InputError) << text;
}

TEST(Units, RatesTellBitsFromBytes) {
  for (const char* text : {"200Gbps", "200 Gb/s", "200gbit", "25GBps", "25GB/s"})
    EXPECT_EQ(parse_rate(text).bits_per_second, 200e9) << text;
  for (const char* text : {"200", "200G", "200GBPS", "25GiB/s", "0Gbps"})
    EXPECT_THROW(parse_rate(text), InputError) << text;
}

TEST(Units, TimesNeedAUnit) {
  EXPECT_EQ(parse_duration("1.5 ms"), 1500us);
  EXPECT_EQ(parse_duration("10m"), 10min);
  EXPECT_EQ(parse_duration("0"), 0s);
  for (const char* text : {"2", "4M", "4MiB", "-1s", "1e30s"})
    EXPECT_THROW(parse_duration(text), InputError) << text;
}

TEST(Units, FiguresHaveThreeDigits) {
  EXPECT_EQ(format_seconds(0.29649), "296 ms");
  EXPECT_EQ(format_seconds(0.99996), "1.00 s");
  EXPECT_EQ(format_size(4 * mebibyte), "4 MiB");
  EXPECT_EQ(format_size(1'000'000), "977 KiB");
  EXPECT_EQ(format_bandwidth(24.74e6), "24.7 MB/s");
}

TEST(Lists, RanksKeepTheirOrder) {
  const std::vector<int> ranks = parse_rank_list("6, 0-2,5-4");
  EXPECT_THAT(ranks, ElementsAre(6, 0, 1, 2, 5, 4));
  EXPECT_EQ(parse_rank_list(format_rank_list(ranks)), ranks);
  for (const char* text : {"", "1,,2", "-1", "1-2-3", "a", "0-99999999"})
    EXPECT_THROW(parse_rank_list(text), InputError) << text;
}

TEST(Lists, HostsExpandAsSlurmDoes) {
  EXPECT_THAT(parse_host_list("n[08-10,3],login"), ElementsAre("n08", "n09", "n10", "n3", "login"));
  EXPECT_THAT(parse_host_list("r[1-2]n[1-2].x"),
              ElementsAre("r1n1.x", "r1n2.x", "r2n1.x", "r2n2.x"));
  for (const char* text : {"n[1-", "n]1[", "n[[1]]", "n[3-1]", "a,,b", "n[1-9999]m[1-9999]"})
    EXPECT_THROW(parse_host_list(text), InputError) << text;
}

TEST(Lists, HostsMatchWithOrWithoutDomain) {
  EXPECT_TRUE(same_host("Node1", "node1.example.org"));
  EXPECT_FALSE(same_host("node1", "node10"));
  EXPECT_FALSE(same_host("node1.a", "node1.b"));
}

TEST(Text, AssignmentsMayHoldLists) {
  EXPECT_THAT(split_assignments("incast,ranks=0-3,7,size=1M"),
              ElementsAre("incast", "ranks=0-3,7", "size=1M"));
}

TEST(Text, AMistypedNameGetsTheNearest) {
  EXPECT_THAT(refusal([] {
                refuse_unknown("key", "trails", {"seed", "trials"});
              }),
              HasSubstr("did you mean 'trials'"));
  EXPECT_THAT(refusal([] {
                refuse_unknown("key", "colour", {"seed", "trials"});
              }),
              HasSubstr("seed, trials"));
}

TEST(Csv, QuotesAndCommentsKeepLineNumbers) {
  const auto rows = parse_csv("# it's \"odd\n\n\"a,\"\"b\",\"c\nd\"\n1 , 2,\n", "f");
  ASSERT_EQ(rows.size(), 2);
  EXPECT_THAT(rows[0].cells, ElementsAre("a,\"b", "c\nd"));
  EXPECT_THAT(rows[1].cells, ElementsAre("1", "2"));
  EXPECT_EQ(rows[1].line, 5);
  EXPECT_THAT(refusal([] { parse_csv("1,2\n\"3,4\n", "f"); }), HasSubstr("f:2: a quotation"));
}

TEST(Csv, ACellIsNeverAFormula) {
  EXPECT_EQ(csv_text_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text_cell("a=1,b=\"2\""), R"("a=1,b=""2""")");
}

}  // namespace
}  // namespace crosstalk
