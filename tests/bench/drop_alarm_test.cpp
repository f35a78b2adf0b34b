#include "bench/run/drop_alarm.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(DropAlarm, SpeaksOnceWhenADropPersistsAndNotForADip) {
  DropAlarm alarm;
  std::vector<bool> alarms;
  for (const double bandwidth : {10, 10, 10, 5, 5, 10, 5, 5, 5, 5})
    alarms.push_back(alarm.add(bandwidth).has_value());
  EXPECT_THAT(alarms,
              ElementsAre(false, false, false, false, false, false, false, false, true, false));
}

}  // namespace
}  // namespace crosstalk
