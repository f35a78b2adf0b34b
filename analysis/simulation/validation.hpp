#pragma once

#include "analysis/simulation/prediction.hpp"
#include "analysis/stats/summary.hpp"

namespace crosstalk {

struct Scored {
  double measured = 0;
  double predicted = 0;

  /// Above zero where the prediction is the larger.
  [[nodiscard]] std::optional<double> error() const {
    return measured > 0 ? std::optional(predicted / measured - 1) : std::nullopt;
  }
};

struct PhaseScore {
  std::string unscored_because;  ///< it then has no figures
  bool used_to_fit = false;
  std::optional<Scored> mean;
  double margin = 0;  ///< how far the error of the mean may be from that which it gives
  std::optional<Scored> p50;
  std::optional<Scored> p99;
  std::optional<double> kolmogorov_smirnov;
  std::optional<double> wasserstein_s;
  std::optional<bool> within_noise;  ///< the 95% interval of the measured mean holds the prediction
  std::optional<Scored> flow_time;   ///< the mean
  std::optional<Scored> pauses;      ///< in an iteration
  std::map<int, Scored> trials;      ///< the means, where the export was of this very run
  Distribution measured;
  Distribution predicted;
};

/// Of a phase that has a mean: "+7.5%", or "+7.5% ±2.0".
std::string error_text(const PhaseScore& score);

struct JobScore {
  const JobRow* row = nullptr;
  std::optional<PhaseScore> alone;
  std::optional<PhaseScore> together;
  std::optional<Scored> slowdown;
  std::optional<Scored> gain;

  template <class Visit>
  void for_each_kind(Visit visit) const {
    if (alone) visit("alone", *alone);
    if (together) visit("together", *together);
  }
};

/// It points into the summary and the prediction.
struct Validation {
  const Summary& summary;
  const Prediction& prediction;
  std::vector<std::vector<JobScore>> arms;
  std::vector<Finding> findings;
  std::string answer;
};

/// What a validation is to check.
struct Gate {
  /// A mean that is further off is an error finding, and so is a phase that has no score.
  std::optional<double> max_error;
  /// Names of arms and jobs, `alone` and `together`. A phase is judged only if it has one of those
  /// given of each sort.
  std::vector<std::string> only;
};

Validation validate(const RecordReader& record, const Summary& summary,
                    const Prediction& prediction, const Gate& gate);

std::string validation_text(const Validation& validation);
std::string validation_json(const Validation& validation);
std::string validation_html(const Validation& validation);

}  // namespace crosstalk
