#include "bench/acceptance/verdict_keeper.hpp"

#include <ctime>
#include <set>

#include "analysis/reports/verdict/recorded_verdict.hpp"
#include "core/text.hpp"
#include "plan/launch_files.hpp"
#include "record/writer.hpp"

namespace crosstalk {
namespace {

/// In place of any earlier such finding.
void mark_unfinished(Verdict& verdict, std::string summary, std::string advice = "") {
  std::erase_if(verdict.findings,
                [](const Finding& old) { return old.code == codes::incomplete_run; });
  verdict.findings.push_back(
      {codes::incomplete_run, Severity::error, {}, std::move(summary), std::move(advice)});
  std::ranges::stable_sort(verdict.findings, {}, &Finding::severity);
  verdict.time_s = std::time(nullptr);
}

/// When a launcher is ending all ranks, those that went first are not the cause.
std::vector<std::string> hosts_at_fault(const ClusterView& cluster, const std::vector<int>& ranks) {
  std::set<std::string> hosts;
  for (const int rank : ranks) hosts.insert(cluster.rank_rows[rank].host);
  if (hosts.size() > 1 && 2 * hosts.size() > cluster.hosts.size()) return {};
  return {hosts.begin(), hosts.end()};
}

/// MPI cannot go on once a rank is lost.
std::string command_for_the_rest(const ClusterView& cluster, const std::vector<std::string>& lost,
                                 const std::string& typed) {
  std::vector<int> ranks_on(cluster.hosts.size());
  for (const int host : cluster.host_of_rank) ++ranks_on[host];
  std::vector<std::string> hosts;
  std::vector<std::string> slots;
  for (std::size_t host = 0; host < cluster.hosts.size(); ++host) {
    if (std::ranges::count(lost, cluster.hosts[host]) > 0) continue;
    hosts.push_back(cluster.hosts[host]);
    slots.push_back(fmt::format("{}:{}", cluster.hosts[host], ranks_on[host]));
  }
  const std::string launcher =
      environment_value("SLURM_STEP_ID") && !environment_value("OMPI_COMM_WORLD_RANK")
          ? fmt::format("srun --nodelist={} --nodes={} --ntasks={} --ntasks-per-node={}",
                        slurm_host_list(hosts), hosts.size(), hosts.size() * ranks_on.front(),
                        ranks_on.front())
          : "mpirun --host " + join(slots, ",");
  return fmt::format("{} {}{}", launcher, typed,
                     typed.find(" --force") == std::string::npos ? " --force" : "");
}

}  // namespace

std::filesystem::path VerdictKeeper::set_aside() const {
  return request_.output.string() + ".replaced";
}

void VerdictKeeper::claim() {
  if (step_ != Step::none) return;
  files_.check();
  std::error_code ignored;
  if (request_.existing == Existing::keep &&
      std::filesystem::exists(parts_folder(request_.output), ignored))
    throw InputError(
        "{} may hold another run's phases; choose another output, or pass --force to replace it",
        parts_folder(request_.output).string());
  std::filesystem::rename(request_.output, set_aside(), ignored);
  step_ = Step::claimed;
  mark_unfinished(so_far_, "The test has not begun: the ranks have not all started.");
  files_.write_so_far(so_far_, nullptr, {});
  write_record(so_far_);
}

void VerdictKeeper::withdraw() {
  if (step_ != Step::claimed) return;
  files_.withdraw();
  std::error_code ignored;
  std::filesystem::remove(request_.output, ignored);
  std::filesystem::rename(set_aside(), request_.output, ignored);
}

void VerdictKeeper::begin(RecordHeader header) {
  const std::scoped_lock lock(mutex_);
  header_ = std::move(header);
  step_ = Step::begun;
  std::error_code ignored;
  std::filesystem::remove(set_aside(), ignored);
}

void VerdictKeeper::write_record(const Verdict& verdict, const IsOutdated& is_outdated) {
  RecordHeader header = header_;
  record_verdict(header, verdict);
  RecordWriter::write_without_phases(request_.output, std::move(header), is_outdated);
}

Verdict VerdictKeeper::save(Verdict so_far, std::string_view activity, const Launch& launch,
                            bool writes_record) {
  const std::scoped_lock lock(mutex_);
  mark_unfinished(
      so_far,
      fmt::format("The test has not finished. This is what it had found before {}.", activity));
  const auto extent_of = [](const Verdict& verdict) {
    return std::tuple(verdict.rounds, verdict.findings.size(), verdict.parts.size());
  };
  const bool has_news = extent_of(so_far) != extent_of(so_far_);
  so_far_ = std::move(so_far);
  activity_ = activity;
  // A rank that froze here is woken by the launcher, after another has ended the run.
  const auto was_ended = [&] { return launch.watchdog.was_ended(); };
  if (has_news && step_ == Step::begun && !was_ended()) {
    // Another rank may have to go on from the record, so no feed is ahead of it.
    if (writes_record) write_record(so_far_, was_ended);
    files_.write_so_far(so_far_, launch.context.cluster.fabric.get(), was_ended);
  }
  return so_far_;
}

void VerdictKeeper::finish(const Verdict& verdict, const Launch& launch, bool writes_record) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(step_, Step::ended) == Step::ended) return;
  if (writes_record) write_record(verdict);
  files_.write_last(verdict, launch.context.cluster.fabric.get());
}

void VerdictKeeper::recall(const ClusterView& cluster) {
  so_far_ = {.hosts = cluster.hosts, .emulated = cluster.emulated};
  try {
    const RecordReader record(request_.output);
    if (auto saved = recorded_verdict(record.header());
        saved && !saved->is_complete() && !saved->hosts.empty()) {
      header_ = record.header();
      so_far_ = std::move(*saved);
    }
  } catch (const InputError&) {
    so_far_.untested.emplace_back(
        "anything that rank 0 had found, because this host cannot read its record");
  }
}

void VerdictKeeper::cut_short(const Launch& launch, const std::string& cause,
                              const std::vector<int>& ranks) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(step_, Step::ended) == Step::ended) return;
  const ClusterView& cluster = launch.context.cluster;
  if (so_far_.hosts.empty()) recall(cluster);
  const std::vector<std::string> lost = hosts_at_fault(cluster, ranks);
  for (const std::string& host : lost)
    so_far_.findings.push_back({codes::host_missing,
                                Severity::error,
                                {Subject::of_host(host)},
                                fmt::format("{}: it stopped taking part in the test.", host),
                                "Check that it is up, and its `dmesg`."});
  const bool has_rest = !lost.empty() && lost.size() < cluster.hosts.size();
  mark_unfinished(
      so_far_,
      fmt::format("The test stopped{}: {}.", activity_.empty() ? "" : " while " + activity_, cause),
      has_rest ? fmt::format("To test the rest: `{}`.",
                             command_for_the_rest(cluster, lost, request_.command))
               : "");
  mark_faulty_parts(so_far_.parts, so_far_.findings);
  // The record takes longest, and a launcher may not wait for it.
  try {
    files_.write_last(so_far_, cluster.fabric.get());
    // The collectives may still be running, and would put their record over this one.
    RecordWriter::shut_out_other_threads();
    write_record(so_far_);
  } catch (const std::exception& failure) {
    fmt::print(stderr, "crosstalk: error: {}\n", failure.what());
  }
}

}  // namespace crosstalk
