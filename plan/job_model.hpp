#pragma once

#include <functional>

#include "model/task_graphs.hpp"
#include "plan/expected_times.hpp"

namespace crosstalk {

/// One job's traffic as the fluid model takes it, under any choice of paths.
class JobModel {
 public:
  /// The loads of some of its traffic, from those under an even spread. `part` numbers it.
  using Routing = std::function<LinkLoads(const PlacedDemand&, const LinkLoads& even, int part)>;

  /// With one choice of paths.
  struct Routed {
    TaskGraph tasks;  ///< for a job with no graph, the one stream has its turns and its pause
    double alone_s = 0;
    double serial_forwarding_s = 0;  ///< 0 unless it forwards
    double wire_s = 0;
    double in_host_s = 0;
  };

  JobModel(const Job& job, const JobForecast& forecast, const ModelInputs& inputs);
  JobModel(const JobModel&) = delete;
  JobModel& operator=(const JobModel&) = delete;

  /// With no `routing`, flows are spread evenly over equal paths.
  Routed route(const Routing& routing);
  /// Over all its parts: those whose paths are to be chosen, and the loaded directions of links.
  [[nodiscard]] std::int64_t flows() const { return flows_; }
  [[nodiscard]] std::int64_t links() const { return links_; }
  [[nodiscard]] double latency_s() const { return latency_s_; }

 private:
  /// A turn, or all of a stream's calls.
  struct Part {
    Demand demand;
    LinkLoads even;
    double repeats = 1;
    double in_host_s = 0;
    bool forwards = false;
  };

  void add_part(Demand demand, double repeats);
  void add_part(Demand demand, LinkLoads even, const Footprint& footprint, double repeats);
  /// Its length is the links' alone.
  [[nodiscard]] Turn turn_of(const LinkLoads& links, double repeats) const;
  [[nodiscard]] TaskGraph tasks_of(std::vector<Turn> turns) const;
  [[nodiscard]] double length_of(const TaskGraph& tasks) const;
  /// Where each part takes `times`, and nothing else any time.
  [[nodiscard]] double critical_s(const std::vector<double>& times) const;

  const Job& job_;
  const JobForecast& forecast_;
  const ModelInputs& inputs_;
  double payload_share_;
  double latency_s_;
  Demand placed_demand_;
  PlacedDemand placed_;  ///< of `placed_demand_`, so that the locations are copied once
  FootprintCounter footprints_{placed_.locations};
  std::vector<Part> parts_;
  std::int64_t flows_ = 0;
  std::int64_t links_ = 0;
};

}  // namespace crosstalk
