#include "plan/graph_jobs.hpp"

#include "core/text.hpp"
#include "patterns/steps/inference.hpp"
#include "patterns/steps/replay.hpp"

namespace crosstalk {
namespace {

/// What a rank of the busiest stage sends to other hosts, in bytes for each second of the step.
double nic_demand_of(const StepGraph& graph) {
  using Kind = CommStream::Kind;
  std::vector<double> bytes(graph.stages);
  for (const GraphOp& op : graph.ops) {
    if (!op.is_call()) continue;
    const CommStream& stream = graph.streams[op.stream];
    const double degree = stream.degree;
    const double local = std::clamp(1.0 * graph.ranks_per_host / stream.stride, 1.0, degree);
    double share = (degree - local) / degree;
    if (stream.kind == Kind::chain) share = local < degree ? 1 : 0;
    if (stream.kind == Kind::send)
      share = graph.stage_stride * graph.stages > graph.ranks_per_host ? 1 : 0;
    bytes[op.stage] += share * op.repeats * static_cast<double>(op.size);
  }
  const double step_s = seconds(graph.ideal_length());
  return step_s > 0 ? std::ranges::max(bytes) / step_s : 0;
}

/// Only rank 0 reads the file.
CallTrace trace_of(const GraphTerms& terms, int ranks) {
  const Setting* setting = terms.job.own.find("workload");
  if (setting == nullptr)
    throw InputError(R"({}: job {} has nothing to replay; set workload = "TRACE")",
                     terms.job.origin, terms.job.name);
  const std::string path = terms.context.path_in(*setting);
  const std::string kept = "the calls in " + path;
  Inputs& inputs = terms.context.inputs;
  if (!inputs.has(kept)) inputs.keep(kept, trace_text(read_trace(path)));
  CallTrace trace = trace_from_text(inputs.read(kept));
  if (terms.job.own.get("one_group", parse_boolean).value_or(false)) {
    trace.ranks = ranks;
    for (TracedCall& call : trace.calls) {
      call.bytes *= call.is_shard ? ranks : 1;
      call.ranks = ranks;
      call.stride = 1;
    }
  } else if (std::ranges::count(trace.calls, 0, &TracedCall::ranks) > 0) {
    throw InputError(
        "{}: it does not say which ranks make each call; trace with PyTorch 2.3 or later, which "
        "records its process groups, or set one_group = true if every call spans all ranks",
        path);
  }
  return trace;
}

Finding describe_replay(const CallTrace& trace, const Workload& work, double scale,
                        const std::string& job) {
  Finding note{.code = codes::trace_replayed, .subjects = {Subject::of_job(job)}};
  std::map<CallKind, std::pair<std::int64_t, Bytes>> totals;
  for (const TracedCall& call : trace.calls) {
    ++totals[call.kind].first;
    totals[call.kind].second += call.bytes;
  }
  std::vector<std::string> parts;
  for (const auto& [kind, total] : totals) {
    parts.push_back(
        fmt::format("{} {} ({})", total.first, name_of(kind), format_size(total.second)));
    note.evidence[fmt::format("{} calls", name_of(kind))] = static_cast<double>(total.first);
    note.evidence[fmt::format("{} bytes", name_of(kind))] = static_cast<double>(total.second);
  }
  note.summary = fmt::format(
      "An iteration of {} replays its trace: {}; and {} compute.", job, join(parts),
      trace.compute_ns > 0 ? format_seconds(seconds(Duration(trace.compute_ns))) + " of" : "no");
  if (scale != 1 || trace.ranks != work.ranks)
    note.summary +=
        fmt::format(" It runs on {} ranks in place of {}, with messages {} times their real size.",
                    work.ranks, trace.ranks, format_number(scale));
  for (const auto& [what, count] : trace.left_out)
    note.summary += fmt::format(" It leaves out {} {}.", count, what);
  return note;
}

}  // namespace

double parse_positive(std::string_view text) {
  const auto number = trim(text).ends_with('%') ? parse_percentage(text) : to_real(trim(text));
  if (!(number > 0)) throw InputError("'{}' is not a number above 0, such as 0.5", text);
  return *number;
}

double parse_skew(std::string_view text) {
  const auto skew = to_real(trim(text));
  if (!(skew >= 0 && skew <= 4)) throw InputError("'{}' is not a number from 0 to 4", text);
  return *skew;
}

std::optional<double> scale_for_same_nic_share(const StepGraph& real, const StepGraph& launched,
                                               const GraphTerms& terms) {
  const double wanted = nic_demand_of(real);
  const double unscaled = nic_demand_of(launched);
  if (wanted == 0 || unscaled == 0) return std::nullopt;
  const auto real_rate = terms.job.own.get("nic_rate", parse_rate);
  return wanted / unscaled *
         (real_rate
              ? terms.context.link_rate(terms.top).bits_per_second / real_rate->bits_per_second
              : 1);
}

void resolve_moe(Workload& work, const GraphTerms& terms) {
  const Settings& own = terms.job.own;
  const ExpertLayer layer{own.whole_number("ep").value_or(work.ranks),
                          own.get("skew", parse_skew).value_or(0),
                          own.get("expert_time", parse_duration).value_or(Duration{0})};
  if (layer.group < 2 || work.ranks % layer.group != 0)
    throw InputError(
        "{}: groups of {} cannot be made of the job's {} ranks; use 2 or more that divide them",
        own.place_of("ep"), layer.group, work.ranks);
  work.graph = terms.graph_from(
      [&] { return moe_graph(work, terms.even_ranks_per_host(work.ranks), layer); });
}

void resolve_kv_transfer(Workload& work, const GraphTerms& terms) {
  using namespace std::chrono_literals;
  const Settings& own = terms.job.own;
  const auto parse_gap = [](std::string_view text) {
    const Duration gap = parse_duration(text);
    if (gap > 1h) throw InputError("it is over an hour");
    return gap;
  };
  const KvRequests requests{own.whole_number("requests", 1 << 16).value_or(4),
                            own.get("request_gap", parse_gap).value_or(20ms)};
  work.graph = terms.graph_from(
      [&] { return kv_transfer_graph(work, terms.even_ranks_per_host(work.ranks), requests); });
}

void resolve_replay(Workload& work, const GraphTerms& terms) {
  const JobSettings& job = terms.job;
  const CallTrace trace = trace_of(terms, work.ranks);
  const int real_ranks = trace.ranks;
  const auto graph_at = [&](int ranks, int ranks_per_host, double scale) {
    return terms.graph_from([&] { return replay_graph(trace, ranks, ranks_per_host, scale); });
  };
  const int ranks_per_host = terms.even_ranks_per_host(work.ranks);
  const Setting* given = job.own.find("scale");
  if (given == nullptr && real_ranks != work.ranks)
    throw InputError(
        R"({}: job {} has {}, and its trace is of {}; set count = {}, or resize it with scale = "auto")",
        job.origin, job.name, counted(work.ranks, "rank"), real_ranks, real_ranks);
  double scale = 1;
  if (given != nullptr && lower(trim(given->value)) != "auto")
    scale = *job.own.get("scale", parse_positive);
  else if (given != nullptr && (real_ranks != work.ranks || job.own.find("nic_rate") != nullptr))
    scale =
        scale_for_same_nic_share(*graph_at(real_ranks, terms.real_ranks_per_host(real_ranks), 1),
                                 *graph_at(work.ranks, ranks_per_host, 1), terms)
            .value_or(std::min(1.0 * work.ranks / real_ranks, 1.0));
  work.graph = graph_at(work.ranks, ranks_per_host, scale);
  if (work.graph->streams.empty())
    throw InputError("{}: on {}, job {} has no group left of two ranks or more; give it {}",
                     job.origin, counted(work.ranks, "rank"), job.name, real_ranks);
  for (const GraphOp& op : work.graph->ops) work.size = std::max({work.size, op.size, Bytes{1}});
  terms.context.note(describe_replay(with_groups_resized(trace, work.ranks, ranks_per_host), work,
                                     scale, job.name));
}

}  // namespace crosstalk
