#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "bench/counters/counter_set.hpp"
#include "core/error.hpp"

// What the switches' counters have in common, whatever the format that they were printed in.
namespace crosstalk {

/// One counter of one port. Its row's `source` tells it from every other.
struct SwitchSeries {
  CounterRow row;
  std::optional<CounterValue> value;
};

using SeriesLabels = std::vector<std::pair<std::string, std::string>>;

/// "Queue Depth (bytes)" as "queue_depth_bytes".
std::string plain_series_name(std::string_view name);
/// The value of the first of the words of `spellings` that names a label, or empty.
std::string series_label(const SeriesLabels& labels, std::string_view spellings);

// These take a plain name.
bool labels_switch_or_port(std::string_view name);
/// Those, and a priority's or a queue's.
bool is_series_label(std::string_view name);
/// A time, a description or the like.
bool is_ignored_label(std::string_view name);

/// Gathers the series of one output, and refuses two that cannot be told apart.
class SeriesList {
 public:
  /// `type` is "counter", "gauge", or anything else where the name must tell.
  /// `heading` is the name as it was printed, where that differs.
  void add(std::string_view name, SeriesLabels labels, std::string_view value,
           std::string_view type, std::string_view heading = "");
  std::vector<SwitchSeries> finish() &&;

 private:
  std::vector<SwitchSeries> series_;
  std::set<std::string> sources_;
  std::set<std::string> meanings_;
  std::map<std::string, std::string> names_by_guid_;
};

/// Runs `read`, and puts the line of the command's output before any error.
template <class Read>
void on_output_line(std::size_t line, Read read) {
  located(fmt::format("output:{}", line), read);
}

}  // namespace crosstalk
