#include "patterns/traces/call_trace.hpp"

#include <array>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/lists.hpp"
#include "core/text.hpp"
#include "patterns/traces/formats.hpp"

namespace crosstalk {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedCall, kind, bytes, ranks, stride, issued_ns, needed_ns,
                                   is_shard)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallTrace, ranks, compute_ns, calls, left_out)

namespace {

/// In the order of `CallKind`, in which a name that holds another comes before it.
constexpr auto call_names =
    std::to_array<std::string_view>({"all-reduce", "all-gather", "reduce-scatter", "all-to-all",
                                     "broadcast", "reduce", "send", "barrier"});

std::string letters_of(std::string_view name) {
  std::string letters = lower(name);
  std::erase_if(letters, [](char letter) { return letter < 'a' || letter > 'z'; });
  return letters;
}

CallTrace read_any_format(TraceFile& file, const std::string& path) {
  constexpr std::size_t tar_magic = 257;
  const std::string_view head = file.head();
  if (head.size() > tar_magic && head.substr(tar_magic).starts_with("ustar"))
    throw InputError("it is a tar archive; unpack it, and name one rank's trace");
  const bool is_utf16 = head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
  if (!is_utf16 &&
      std::ranges::any_of(head, [](char letter) { return letter >= 0 && letter < '\t'; })) {
    if constexpr (CROSSTALK_HAS_PROTOBUF == 0)
      throw InputError(
          "this program was built without protobuf, which Chakra's traces need; install "
          "libprotobuf-dev and protobuf-compiler, and build again");
    else
      return read_chakra(file);
  }
  if (trim(head.substr(head.starts_with("\xef\xbb\xbf") ? 3 : 0)).starts_with('{'))
    return read_kineto(file);
  return read_aicb(decode_text(file.rest(), path));
}

}  // namespace

std::string_view name_of(CallKind kind) { return call_names.at(static_cast<std::size_t>(kind)); }

std::optional<CallKind> find_call_kind(std::string_view name) {
  const std::string letters = letters_of(name);
  for (std::size_t kind = 0; kind < call_names.size(); ++kind)
    if (letters.find(letters_of(call_names.at(kind))) != std::string::npos)
      return static_cast<CallKind>(kind);
  return std::nullopt;
}

void CallTrace::add(const TracedCall& call) {
  constexpr std::size_t most_calls = 1 << 16;
  if (call.bytes > largest_size) throw InputError("a call is over {}", format_size(largest_size));
  if (std::int64_t{call.ranks} * call.stride > most_ranks)
    throw InputError("a group spans over {} ranks", most_ranks);
  if (calls.size() == most_calls)
    throw InputError("the trace has over {} calls; trace one or two steps", most_calls);
  calls.push_back(call);
}

int stride_of(std::span<const std::int64_t> ranks) {
  if (std::ranges::any_of(ranks, [](auto rank) { return rank < 0 || rank >= most_ranks; }))
    throw InputError("a group has a rank outside 0 to {}", most_ranks - 1);
  const std::int64_t stride = ranks.size() < 2 ? 1 : ranks[1] - ranks[0];
  for (std::size_t i = 1; i < ranks.size(); ++i)
    if (stride < 1 || ranks[i] - ranks[i - 1] != stride)
      throw InputError(
          "a group's ranks are not evenly spaced ({} follows {}), so one rank cannot stand for all",
          ranks[i], ranks[i - 1]);
  return static_cast<int>(stride);
}

std::string trace_text(const CallTrace& trace) {
  return nlohmann::json(trace).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

CallTrace trace_from_text(const std::string& text) { return nlohmann::json::parse(text); }

CallTrace read_trace(const std::string& path) {
  return located(path, [&] {
    TraceFile file(path);
    CallTrace trace = read_any_format(file, path);
    if (trace.calls.empty()) throw InputError("it has no communication to replay");
    std::ranges::stable_sort(trace.calls, {}, &TracedCall::issued_ns);
    for (const TracedCall& call : trace.calls)
      if (call.ranks > 0 && (trace.ranks == 0 || trace.ranks % (call.ranks * call.stride) != 0))
        throw InputError(
            "groups of {} ranks that are {} apart do not divide the job's {}, so one rank cannot "
            "stand for all",
            call.ranks, call.stride, trace.ranks);
    return trace;
  });
}

}  // namespace crosstalk
