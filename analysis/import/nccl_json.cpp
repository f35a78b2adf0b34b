#include "analysis/import/log_readers.hpp"
#include "analysis/render/json.hpp"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "core/nesting.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

/// Not a number is written as text.
double amount_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_number() ? found->get<double>() : 0;
}

/// With -I, each iteration's time on its slowest GPU. The list includes those that -K skips.
void add_iteration_times(const Json& per_iteration, const std::string& origin, LoggedTime& time) {
  for (const Json& value : per_iteration.at("times_us")) {
    const auto ns = value.is_number() ? to_iteration_ns(value.get<double>() * 1e3) : std::nullopt;
    if (!ns)
      throw InputError("{}: entry {} of times_us for size {} is not a valid time", origin,
                       time.iteration_ns.size() + 1, time.size.value());
    time.iteration_ns.push_back(*ns);
  }
  const double skipped = amount_at(per_iteration, "skipped_iterations");
  if (skipped < 0 || skipped >= static_cast<double>(time.iteration_ns.size()))
    throw InputError("{}: times_us for size {} has no iteration that counts", origin,
                     time.size.value());
  time.warmup_iterations = static_cast<std::size_t>(skipped);
  time.iterations = std::ssize(time.iteration_ns);
}

void remark_on_iterations(const NcclRun& run, const Json& config, ImportedLog& log) {
  for (const LoggedTime& time : run.times) {
    if (time.iteration_ns.empty()) continue;
    log.remarks.emplace("Each iteration's time is that of its slowest GPU.");
    if (time.warmup_iterations > 0)
      log.remarks.insert(
          fmt::format("The figures leave out the first {} of each size (-K).",
                      counted(static_cast<std::int64_t>(time.warmup_iterations), "iteration")));
    if (const double group = amount_at(config, "aggregated_iterations"); group > 1)
      log.remarks.insert(fmt::format(
          "Each time is a mean of {:.0f} operations (-m), which hides the slowest ones.", group));
  }
}

void add_result(const Json& result, NcclRun& run, std::int64_t iterations) {
  std::vector<std::string> variant;
  for (const char* key : {"type", "redop", "root"})
    if (const std::string word(trim(result.value(key, "")));
        !word.empty() && word != "none" && word != "-1")
      variant.push_back(word);
  for (const bool in_place : {false, true}) {
    const auto half = result.find(in_place ? "in_place" : "out_of_place");
    if (half == result.end() || half->is_null()) continue;
    if (half->contains("cpu_time"))
      throw InputError("{}: its times are the CPU's and not the collective's; run it without -C",
                       run.origin);
    const auto size = result.at("size").get<std::int64_t>();
    const double time = amount_at(*half, "time");
    if (size < 0 || time <= 0 || time > 1e14)
      throw InputError("{}: the result for size {} has no valid time", run.origin, size);
    run.add_bandwidths(amount_at(*half, "alg_bw"), amount_at(*half, "bus_bw"));
    run.has_wrong_values |= amount_at(*half, "nwrong") > 0;
    run.times.push_back(
        {size, time, result.value("actual_iterations", iterations), join(variant, " "), in_place});
    if (const auto times = result.find(in_place ? "in_place_per_iter" : "out_of_place_per_iter");
        times != result.end() && !times->is_null())
      add_iteration_times(*times, run.origin, run.times.back());
  }
}

/// `env` is the whole environment of the process, and is never looked at.
NcclRun read_run(const Json& json, const std::string& file) {
  NcclRun run{.origin = file, .is_finished = json.contains("average_bus_bandwidth")};
  const std::string program = json.at("args").at(0).get<std::string>();
  if (program.find("_perf") != std::string::npos)
    run.program = program.substr(program.rfind('/') + 1);
  const Json& config = json.at("config");
  // Each process lists only the first of its GPUs.
  const double each = std::max(1.0, amount_at(config, "nthreads") * amount_at(config, "ngpus"));
  const Json& devices = config.at("devices");
  if (each * static_cast<double>(devices.size()) > most_ranks)
    throw InputError("{} has more than {} ranks", file, most_ranks);
  for (const Json& device : devices)
    if (device.value("group", 0) == devices.front().value("group", 0))
      run.hosts.insert(run.hosts.end(), static_cast<std::size_t>(each),
                       device.at("hostname").get<std::string>());
  for (const Json& result : json.at("results"))
    add_result(result, run, config.value("iterations", 0));
  if (json.contains("out_of_bounds"))
    run.has_wrong_values |= amount_at(json["out_of_bounds"], "count") > 0;
  if (!run.is_finished && json.contains("errors") && !json["errors"].empty())
    run.failure = json["errors"].at(0).get<std::string>();
  return run;
}

}  // namespace

void read_nccl_json(std::string_view text, const ImportHints& hints, ImportedLog& log) {
  check_nesting(text, log.file);
  try {
    const Json json = Json::parse(text);
    if (const double version = amount_at(json, "nccl_version"); version > 0)
      log.version = fmt::format("nccl-library={:.0f}", version);
    NcclRun run = read_run(json, log.file);
    remark_on_iterations(run, json.at("config"), log);
    add_nccl_run(std::move(run), hints, log);
  } catch (const Json::parse_error& error) {
    // The library's own message would quote the text, which may be part of the environment.
    throw InputError(
        "{}:{}: the JSON is broken or ends early, as when a run fails; import its text output "
        "instead",
        log.file, std::ranges::count(text.substr(0, error.byte), '\n') + 1);
  } catch (const Json::exception& error) {
    throw InputError("{} is not the JSON that nccl-tests -J writes: {}", log.file, error.what());
  }
}

}  // namespace crosstalk
