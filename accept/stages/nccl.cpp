#include <algorithm>
#include <bit>

#include "accept/gpu_ranks.hpp"
#include "accept/search/widespread.hpp"
#include "accept/stages/stages.hpp"
#include "analysis/stats/statistics.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "plan/library_start.hpp"

namespace crosstalk {
namespace {

/// 256 MiB, or a tenth of a second's worth on links under 25 Gb/s.
Bytes nccl_size_for(const AcceptContext& context) {
  constexpr Bytes largest = 256 * mebibyte;
  // Without a fabric file, the lab's interfaces state a rate that is not their links'.
  if (context.cluster.emulated && context.blueprint() == nullptr) return mebibyte;
  const auto rate = context.host_rate();
  if (!rate) return largest;
  return std::bit_floor(
      std::clamp(static_cast<Bytes>(rate->bytes_per_second() / 10), mebibyte, largest));
}

/// NCCL takes one rank on a GPU. A GPU that cannot be used does not keep its host's others out.
std::vector<int> ranks_for_nccl(const StageInput& input, std::vector<int> ranks) {
  const ClusterView& cluster = input.context.cluster;
  StageResult others{.findings = input.earlier.findings,
                     .ranks_with_link = input.earlier.ranks_with_link,
                     .reach = input.earlier.reach};
  std::erase_if(others.findings,
                [](const Finding& finding) { return finding.code == codes::gpu_unusable; });
  const std::vector<int> hosts = StageInput{input.context, others, input.prober}.healthy_hosts();
  std::erase_if(ranks, [&](int rank) {
    return !std::ranges::binary_search(hosts, cluster.host_of_rank[rank]);
  });
  return one_rank_for_each_gpu(cluster, std::move(ranks));
}

bool all_timed_out(const std::map<int, NcclFailure>& failures) {
  return std::ranges::all_of(failures, [](const auto& entry) { return entry.second.is_timeout; });
}

/// One rank's failure reaches the others as errors or as waits, so it names no host to drain.
Finding nccl_failure(const ClusterView& cluster, const std::map<int, NcclFailure>& failures,
                     int count) {
  const bool all_waited = all_timed_out(failures);
  std::map<std::string, std::vector<std::string>> ranks_with;
  for (const auto& [rank, failure] : failures)
    if (all_waited || !failure.is_timeout)
      ranks_with[failure.cause].push_back(cluster.describe(rank));
  std::vector<std::string> causes;
  causes.reserve(ranks_with.size());
  for (const auto& [cause, ranks] : ranks_with)
    causes.push_back(fmt::format("on {}: {}", some_of(ranks), cause));
  return {codes::nccl_failed,
          Severity::error,
          {},
          fmt::format("NCCL's all-reduce failed on {} of {}; {}.", failures.size(),
                      counted(count, "GPU"), some_of(causes)),
          "Run again with NCCL_DEBUG=INFO, and check NCCL_SOCKET_IFNAME and NCCL_IB_HCA.",
          {{"failed", static_cast<double>(failures.size())}, {"tested", count}}};
}

class NcclTest {
 public:
  NcclTest(const StageInput& input, std::vector<int> ranks)
      : input_(input), context_(input.context), ranks_(std::move(ranks)) {
    for (const int rank : ranks_) ranks_on_[context_.cluster.host_of_rank[rank]].push_back(rank);
    if (const auto& bandwidth = input.earlier.bandwidth; bandwidth && bandwidth->usual_rate_bps > 0)
      nic_rate_ = bandwidth->usual_rate_bps / 8;
    else if (const auto rate = context_.host_rate(); rate && !context_.cluster.emulated)
      nic_rate_ = rate->bytes_per_second();
  }

  StageResult run() && {
    const std::vector<Bytes> sizes{largest_, largest_ / 16, largest_ / 256};
    const auto whole = measure({ranks_}, sizes);
    if (!whole) return std::move(result_);
    describe_sweep(sizes, whole->front());
    const bool is_fabric_slow =
        std::ranges::any_of(input_.earlier.findings, [](const Finding& finding) {
          return finding.severity == Severity::error &&
                 finding.evidence.contains("share_of_usual") &&
                 finding.subjects.front().host.empty();
        });
    if (is_fabric_slow)
      result_.leave_untested("NCCL's speed, because a link between switches is faulty");
    else if (!find_slow_hosts())
      judge_sweep(sizes, whole->front());
    return std::move(result_);
  }

 private:
  static std::string key_of(Bytes size) { return fmt::format("busbw_GBps_at_{}", size); }

  /// Bus bandwidths, by group and size. Nothing where it failed, and then it has said why.
  std::optional<std::vector<std::vector<double>>> measure(std::vector<std::vector<int>> groups,
                                                          std::vector<Bytes> sizes) {
    if (!input_.has_time_for("NCCL", result_)) return std::nullopt;
    NcclTrial trial{std::move(groups), std::move(sizes),
                    library_start_limit(context_.settings.sample.timing)};
    if (const auto& budget = context_.settings.budget)
      trial.limit = std::min(trial.limit, *budget - input_.prober.elapsed());
    const NcclOutcome outcome = input_.prober.try_nccl_allreduce(trial);
    if (!outcome.refusals.empty()) {
      const auto& [rank, cause] = *outcome.refusals.begin();
      result_.leave_untested(fmt::format("NCCL, because it cannot start on {}: {}",
                                         context_.cluster.describe(rank), cause));
      return std::nullopt;
    }
    result_.has_tested = true;
    if (!outcome.failures.empty()) {
      // A healthy NCCL too may need longer than the budget had left.
      if (!all_timed_out(outcome.failures) || input_.has_time_for("NCCL", result_))
        result_.findings.push_back(
            nccl_failure(context_.cluster, outcome.failures, static_cast<int>(ranks_.size())));
      return std::nullopt;
    }
    std::vector<std::vector<double>> rates(trial.groups.size());
    for (std::size_t group = 0; group < rates.size(); ++group)
      for (std::size_t size = 0; size < trial.sizes.size(); ++size)
        rates[group].push_back(static_cast<double>(trial.sizes[size]) /
                               seconds(outcome.times[group][size]) *
                               find_pattern("nccl:allreduce")
                                   .bus_factor(static_cast<int>(trial.groups[group].size())));
    return rates;
  }

  void describe_sweep(const std::vector<Bytes>& sizes, const std::vector<double>& rates) {
    Finding& finding = result_.findings.emplace_back(Finding{
        .code = codes::nccl_allreduce,
        .summary =
            fmt::format("NCCL's all-reduce of {} on {} was correct, at a bus bandwidth of {}",
                        format_size(largest_), counted(std::ssize(ranks_), "GPU"),
                        format_bandwidth(rates.front())),
        .evidence = {{"busbw_GBps", rates.front() / 1e9},
                     {"gpus", static_cast<double>(ranks_.size())}}});
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      finding.evidence[key_of(sizes[i])] = rates[i] / 1e9;
      if (i > 0)
        finding.summary +=
            fmt::format("; {} at {}", format_size(sizes[i]), format_bandwidth(rates[i]));
    }
    finding.summary += '.';
  }

  /// Then its speed is not the network's, and may vary for other reasons.
  [[nodiscard]] bool outruns_nics(double rate) const {
    return !nic_rate_ || rate * static_cast<double>(ranks_on_.size()) >=
                             *nic_rate_ * static_cast<double>(ranks_.size());
  }

  static Finding too_slow(std::vector<Subject> subjects, const std::string& words, double rate,
                          double wanted) {
    return {codes::nccl_slow,
            Severity::error,
            std::move(subjects),
            words,
            "Run with NCCL_DEBUG=INFO: NET/Socket there means that NCCL does not use RDMA. Check "
            "NCCL_IB_HCA, NCCL_IB_DISABLE, GPUDirect RDMA and NVLink.",
            {{"measured_bps", 8 * rate}, {"expected_bps", 8 * wanted}}};
  }

  void judge_sweep(const std::vector<Bytes>& sizes, const std::vector<double>& rates) {
    // Sockets reach far less, and a host with RDMA far more, even with one NIC in use.
    constexpr double share_of_one_nic = 0.4;
    const Limits& limits = context_.limits();
    const auto require = [&](std::size_t size, double wanted, std::string_view whose) {
      if (rates[size] >= wanted) return true;
      result_.findings.push_back(too_slow(
          {},
          fmt::format("NCCL's all-reduce of {} has a bus bandwidth of {}, and the limit is {}, {}.",
                      format_size(sizes[size]), format_bandwidth(rates[size]),
                      format_bandwidth(wanted), whose),
          rates[size], wanted));
      return false;
    };
    if (limits.min_nccl_busbw && !require(0, *limits.min_nccl_busbw, "which is min_nccl_busbw"))
      return;
    const auto& earlier = limits.nccl_evidence;
    if (earlier.contains("gpus") && earlier.at("gpus") == static_cast<double>(ranks_.size()) &&
        !outruns_nics(rates.front()))
      for (std::size_t size = 0; size < sizes.size(); ++size)
        if (const auto found = earlier.find(key_of(sizes[size]));
            found != earlier.end() &&
            !require(size, limits.min_nccl * found->second * 1e9, "from the baseline"))
          return;
    if (!limits.min_nccl_busbw && nic_rate_ && ranks_on_.size() > 1)
      require(0, share_of_one_nic * *nic_rate_, "which is 40% of one NIC's rate");
  }

  std::optional<std::vector<double>> measure_pairs(const std::vector<std::pair<int, int>>& hosts) {
    std::vector<std::vector<int>> groups;
    for (const auto& [one, other] : hosts) {
      std::vector<int>& group = groups.emplace_back(ranks_on_.at(one));
      group.insert(group.end(), ranks_on_.at(other).begin(), ranks_on_.at(other).end());
    }
    const auto measured = measure(std::move(groups), {largest_});
    if (!measured) return std::nullopt;
    std::vector<double> rates;
    for (const std::vector<double>& group : *measured) rates.push_back(group.front());
    return rates;
  }

  /// Runs each suspect with one of the `fast` hosts, and keeps its best rate. False if NCCL failed.
  bool pair_with(const std::vector<int>& fast, std::map<int, double>& suspects) {
    for (auto next = suspects.begin(); next != suspects.end();) {
      std::vector<std::pair<int, int>> pairs;
      for (; next != suspects.end() && pairs.size() < fast.size(); ++next)
        pairs.emplace_back(next->first, fast[pairs.size()]);
      const auto rates = measure_pairs(pairs);
      if (!rates) return false;
      for (std::size_t i = 0; i < pairs.size(); ++i)
        suspects[pairs[i].first] = std::max(suspects[pairs[i].first], (*rates)[i]);
    }
    return true;
  }

  /// Neighbours run in pairs. Each host of a slow pair then runs twice with hosts of fast ones.
  bool find_slow_hosts() {
    constexpr int partners = 2;
    std::vector<int> hosts;
    for (const auto& [host, ranks] : ranks_on_)
      if (ranks.size() * ranks_on_.size() >= ranks_.size()) hosts.push_back(host);
    if (hosts.size() < 4) return false;
    std::vector<std::pair<int, int>> pairs;
    for (std::size_t i = 0; i + 1 < hosts.size(); i += 2)
      pairs.emplace_back(hosts[i], hosts[i + 1]);
    const auto rates = measure_pairs(pairs);
    if (!rates) return false;
    const double usual = upper_quartile(*rates);
    const auto is_slow = [&](double rate) {
      return rate < context_.limits().min_nccl * usual && !outruns_nics(rate);
    };
    std::map<int, double> suspects;  // each with its best
    std::vector<int> fast;
    for (std::size_t i = 0; i < pairs.size(); ++i)
      for (const int host : {pairs[i].first, pairs[i].second})
        if (is_slow((*rates)[i]))
          suspects[host] = 0;
        else
          fast.push_back(host);
    if (hosts.size() % 2 == 1) suspects[hosts.back()] = 0;
    if (suspects.size() > fast.size() + 1) return false;
    for (int retest = 0; retest < partners; ++retest) {
      std::ranges::rotate(fast, fast.begin() + 1);
      if (!pair_with(fast, suspects)) return false;
      std::erase_if(suspects, [&](const auto& suspect) { return !is_slow(suspect.second); });
    }
    std::vector<Finding> findings;
    for (const auto& [host, rate] : suspects) {
      const std::string& name = context_.cluster.hosts[host];
      findings.push_back(
          too_slow({Subject::of_host(name)},
                   fmt::format("{}: NCCL's all-reduce with another host has a bus bandwidth of {}, "
                               "and other pairs' {}.",
                               name, format_bandwidth(rate), format_bandwidth(usual)),
                   rate, usual));
    }
    add_unless_widespread(result_.findings, findings, static_cast<int>(hosts.size()),
                          "hosts are slow in NCCL");
    return !findings.empty();
  }

  const StageInput& input_;
  const AcceptContext& context_;
  std::vector<int> ranks_;
  std::map<int, std::vector<int>> ranks_on_;  ///< by host
  std::optional<double> nic_rate_;            ///< in bytes a second
  Bytes largest_ = nccl_size_for(context_);
  StageResult result_;
};

}  // namespace

/// NCCL's all-reduce on the usable GPUs of the healthy hosts: at three sizes on all, and then on
/// pairs of hosts.
StageResult test_nccl(const StageInput& input) {
  StageResult result;
  const std::vector<int> usable =
      ranks_with_usable_gpus(input.context.cluster, input.prober.try_gpus());
  if (usable.empty() || !input.has_time_for("NCCL", result)) return result;
  std::vector<int> ranks = ranks_for_nccl(input, usable);
  if (ranks.size() > 1) return NcclTest(input, std::move(ranks)).run();
  result.leave_untested("NCCL, because it needs a healthy fabric and two GPUs on healthy hosts");
  return result;
}

}  // namespace crosstalk
