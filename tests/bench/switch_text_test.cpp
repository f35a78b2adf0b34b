#include "bench/counters/switch_text.hpp"

#include "fuzz/parsers.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

std::vector<std::string> read(std::string_view text) {
  std::vector<std::string> lines;
  for (const auto& [row, value] : parse_switch_text(text))
    lines.push_back(fmt::format(
        "{}/{} {}{}{} {}", row.host, row.nic, row.meaning,
        row.priority ? fmt::format(" p{}", *row.priority) : "", row.gauge ? " gauge" : "",
        !value                 ? "absent"
        : value->fraction == 0 ? std::to_string(value->whole)
                               : fmt::format("{}+{}", value->whole, value->fraction)));
  return lines;
}

TEST(SwitchText, CsvHasACounterInEachColumn) {
  for (const char* text :
       {"switch,port,priority,pauses,queue_depth,drops\nleaf0,swp1,3,12,0.5,N/A\n",
        "```\nswitch,port,priority,pauses,queue_depth,drops\nleaf0,swp1,3.0,12.000,0.5,\n"
        "Total:,,3,12,0.5,\n```\n",
        "switch;port;priority;pauses;queue_depth;drops\nleaf0;swp1;3;12;0.500;\n",
        "Counters of leaf0\n\nPort;Switch;Priority;Pauses;Queue "
        "Depth;Time;Drops\nswp1;leaf0;3;12;0,5;10:00;\n",
        "switch port prio pauses queue-depth drops\n---- -- -- -- -- --\nleaf0  swp1 3 12 5e-1 -\n"
        "switch port prio pauses queue-depth drops\n"})
    EXPECT_THAT(read(text), ElementsAre("leaf0/swp1 switch_pauses p3 12",
                                        "leaf0/swp1 switch_queue_depth p3 gauge 0+0.5",
                                        "leaf0/swp1 switch_drops p3 absent"))
        << text;
}

TEST(SwitchText, SonicsTablesAreReadByTheirRulers) {
  EXPECT_THAT(
      read(read_seed("switches/sonic.txt")),
      ElementsAre("leaf0/Ethernet0 switch_pfc_rx p0 0", "leaf0/Ethernet0 switch_pfc_rx p3 54321",
                  "leaf0/Ethernet0 switch_pfc_tx p0 absent", "leaf0/Ethernet0 switch_pfc_tx p3 6",
                  "leaf0/Ethernet0 switch_rx_ok 1009000",
                  "leaf0/Ethernet0 switch_rx_util gauge 7+0.25", "leaf0/Ethernet0 switch_rx_drp 4",
                  "leaf1/Ethernet8 switch_queue_counter_pkts 2000",
                  "leaf1/Ethernet8 switch_queue_drop_pkts 1",
                  "leaf1/Ethernet8 switch_ingress_shared_pool_occupancy_per_pg_bytes gauge 81920"));
  for (const char* text :
       {"#a\nPort  RX\n----  --\nswp1   7\n# now b\n", "Port  PG3\n----  ---\nswp1    7\n",
        "Port  RX\n----  --\nswp1   7\nswp2 700000\n"})
    EXPECT_THROW(read(text), InputError) << text;
}

TEST(SwitchText, AnExportersOwnLabelsNameTheSwitch) {
  EXPECT_THAT(
      read("wait_total{guid=\"0xa\",port=\"1\"} 5\nwait_total{guid=\"0xb\",port=\"1\"} 6\n"
           "ib_info{guid=\"0xb\",switch=\"leaf1\"} 1\nwait_total{unit=\"u7\",port=\"1\"} 7\n"),
      ElementsAre("0xa/1 switch_wait_total 5", "leaf1/1 switch_wait_total 6",
                  "leaf1/ switch_ib_info 1", "u7/1 switch_wait_total 7"));
  EXPECT_THAT(read("errors{ifAlias=\"gpu0\",ifName=\"swp1\"} 5\n"),
              ElementsAre("/swp1 switch_errors 5"));
  EXPECT_THAT(read("switch,port,drops,remarks\na,1,2,new optics\n"),
              ElementsAre("a/1 switch_drops 2"));
}

TEST(SwitchText, OrOneInEachRow) {
  EXPECT_THAT(read("switch,port,counter,value,type\na,1,ecn,9007199254740993\na,1,fill,7,gauge\n"),
              ElementsAre("a/1 switch_ecn 9007199254740993", "a/1 switch_fill gauge 7"));
}

TEST(SwitchText, PrometheusGoesByItsTypesAndLabels) {
  EXPECT_THAT(read("# HELP pfc_total Pauses, received\n# TYPE pfc_total counter\n"
                   "pfc_total{instance=\"x:1\",switch=\"a,\\\"b}\",ifName=\"Eth1/"
                   "1\",priority=\"3\",} 1.2e+09 1700000000\n"
                   "# TYPE fill gauge\nfill 2.25\nmarks{port=\"1\"} NaN\n"
                   "# TYPE wait histogram\nwait_bucket{le=\"1\"} 4\nwait_sum 3\n# EOF\n"),
              ElementsAre("a,\"b}/Eth1/1 switch_pfc_total p3 1200000000",
                          "/ switch_fill gauge 2+0.25", "/1 switch_marks absent"));
  EXPECT_THAT(read("drops 4\n"), ElementsAre("/ switch_drops 4"));
}

TEST(SwitchText, WhatCannotBeReadGetsItsLineAndCause) {
  for (const auto& [text, complaint] : std::map<std::string, std::string>{
           {"", "printed no counters"},
           {"switch,port,drops\n", "printed no counters"},
           {"Permission denied.\n", "neither Prometheus text nor CSV"},
           {"port;drops\n1;1,234\n", "output:2: column 'drops': the comma in '1,234' is ambiguous"},
           {"port;drops\n1;1.234\n", "output:2: column 'drops': the point in '1.234' is ambiguous"},
           {"port,drops\n1,1,234\n", "output:2: this row has 3 cells"},
           {"port,drops\n1,12k\n", "'12k' is not a number"},
           {"port,drops\n1,2\n1,3\n", "output:3: column 'drops': drops{port=\"1\"} comes twice"},
           {"a{b=\"1\"} 1\na{b=\"2} 1\n", "output:2: a quotation mark is never closed"},
           {"a{b=1} 1\n", "output:1: its labels"},
           {"a{b=\"1\"}\n", "output:1: this is not Prometheus text"}}) {
    const std::string given = text;
    EXPECT_THAT(refusal([&] { parse_switch_text(given); }), HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace crosstalk
