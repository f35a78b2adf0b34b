#include "steer/steering_table.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

/// The labels that h0, whose address is 10.0.0.1, takes from these rows.
std::vector<std::uint32_t> steering_labels_in(const std::string& rows) {
  const auto flows = parse_steering_table(
      "source_host,source_gid,destination_host,destination_gid,flow_label,traffic_class,"
      "service_level,remarks\n" +
          rows,
      "t.csv");
  const auto entries = entries_of_host(flows, "h0", {parse_gid("10.0.0.1")});
  std::vector<std::uint32_t> labels(entries.size());
  std::ranges::transform(entries, labels.begin(), &SteeringEntry::flow_label);
  return labels;
}

TEST(SteeringTable, EndsAtItsMarkWhateverStandsInOtherColumns) {
  const std::string row = "h0,10.0.0.1,h2,10.0.1.1,4711,106,,checked\n";
  for (const char* last : {"end", "END,,,,,,,", ",,end", "end,,,,,,,checked"})
    EXPECT_THAT(steering_labels_in(row + last), ElementsAre(4711)) << last;
  for (const char* last : {"", ",,,,,,,checked", "h0,10.0.0.1,h2,10.0.1.1,815,,,end"})
    EXPECT_THAT(refusal([&] { steering_labels_in(row + last); }), HasSubstr("cut short")) << last;
}

TEST(SteeringTable, RefusesARowThatAMisspeltHostWouldHide) {
  const auto with_sender = [](const std::string& name) {
    return steering_labels_in(name +
                              ",10.0.0.1,h2,10.0.1.1,4711\nh2,10.0.1.1,h0,10.0.0.1,815\nend");
  };
  EXPECT_THAT(with_sender("H0.example.org"), ElementsAre(4711));
  EXPECT_THAT(refusal([&] { with_sender("ho"); }), HasSubstr("10.0.0.1 to both h0 and ho"));
}

}  // namespace
}  // namespace crosstalk
