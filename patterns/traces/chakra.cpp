#include <array>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "chakra.pb.h"
#include "core/error.hpp"
#include "core/lists.hpp"
#include "patterns/traces/formats.hpp"

namespace crosstalk {
namespace {

/// Chakra's CollectiveCommType, by number.
constexpr auto chakra_calls = std::to_array<std::string_view>(
    {"all-reduce", "reduce", "all-gather", "gather", "scatter", "broadcast", "all-to-all",
     "reduce-scatter", "reduce-scatter", "barrier"});

const chakra::Attribute* attribute_of(const chakra::Node& node, std::string_view name) {
  for (const chakra::Attribute& attribute : node.attributes())
    if (attribute.name() == name) return &attribute;
  return nullptr;
}

/// Its writers differ in the type of integer.
std::optional<std::uint64_t> count_of(const chakra::Node& node, std::string_view name) {
  const chakra::Attribute* found = attribute_of(node, name);
  if (found == nullptr) return std::nullopt;
  return static_cast<std::uint64_t>(found->small()) + static_cast<std::uint64_t>(found->large()) +
         found->small_count() + found->large_count();
}

/// Each message follows its length. False at the end of the file.
bool read_message(TraceFile& file, google::protobuf::MessageLite& message) {
  file.end_item();
  if (file.sgetc() == TraceFile::traits_type::eof()) return false;
  Bytes size = 0;
  for (int shift = 0, byte = 0x80; (byte & 0x80) != 0 && shift < 35; shift += 7) {
    byte = file.sbumpc();
    size |= static_cast<Bytes>(byte & 0x7f) << shift;
  }
  std::string bytes(size <= TraceFile::largest_item ? size : 0, '\0');
  if (bytes.size() != size || file.sgetn(bytes.data(), std::ssize(bytes)) != std::ssize(bytes) ||
      !message.ParseFromString(bytes))
    throw InputError("it is cut short, or is no node of a Chakra trace");
  return true;
}

class ChakraReader {
 public:
  void read(const chakra::Node& node) {
    constexpr std::size_t most_entries = 1 << 22;
    constexpr std::uint64_t longest_us = 1'000'000'000;
    if (nodes_.size() == most_entries || after_.size() > 8 * most_entries)
      throw InputError("there are too many nodes or dependencies; trace one or two steps");
    if (node.duration_us() > longest_us) throw InputError("its duration is impossible");
    if (!places_.emplace(node.id(), nodes_.size()).second)
      throw InputError("an earlier node has its id, {}", node.id());
    after_.insert(after_.end(), node.after().begin(), node.after().end());
    nodes_.push_back({after_.size(), 1000 * static_cast<std::int64_t>(node.duration_us())});
    if (node.name().find("process_group:init") != std::string::npos) read_groups(node);
    // The CPU's side of a call is only the time to launch it.
    const chakra::Attribute* on_cpu = attribute_of(node, "is_cpu_op");
    if (on_cpu != nullptr && on_cpu->flag()) return;
    if (node.type() == chakra::Node::RECEIVE) {
      nodes_.back().length_ns = 0;
      trace_.leave_out_receive();
    }
    if (node.type() == chakra::Node::COLLECTIVE || node.type() == chakra::Node::SEND)
      read_call(node);
  }

  CallTrace finish() && {
    if (trace_.calls.empty())
      throw InputError(
          "it has no calls on a GPU; link the profiler's trace with chakra_trace_link");
    schedule();
    CallTrace placed{trace_.ranks, trace_.compute_ns, {}, trace_.left_out};
    for (const int index : issued_) {
      TracedCall call = trace_.calls[index];
      const std::string& name = call_groups_[index];
      const auto group = groups_.size() == 1 && name.empty() ? groups_.begin() : groups_.find(name);
      if (group != groups_.end()) std::tie(call.ranks, call.stride) = group->second;
      call.needed_ns = std::min(call.needed_ns, trace_.compute_ns);
      // A gather's size is its input's.
      if (call.kind == CallKind::allgather) call.bytes *= std::max(call.ranks, 1);
      call.is_shard = call.kind == CallKind::allgather && call.ranks == 0;
      placed.add(call);
    }
    return placed;
  }

 private:
  struct Entry {
    std::size_t end_after = 0;  ///< in `after_`
    std::int64_t length_ns = 0;
    int call = -1;
  };

  void read_call(const chakra::Node& node) {
    const auto bytes = count_of(node, "comm_size");
    const auto type = count_of(node, "comm_type");
    const bool sends = node.type() == chakra::Node::SEND;
    if (!bytes || (!sends && !type))
      throw InputError("a call has no comm_size or comm_type; trace with record_shapes=True");
    const auto kind = sends                         ? CallKind::send
                      : *type < chakra_calls.size() ? find_call_kind(chakra_calls.at(*type))
                                                    : std::nullopt;
    if (!kind) throw InputError("comm_type {} is no call that can be replayed", *type);
    nodes_.back() = {after_.size(), 0, static_cast<int>(trace_.calls.size())};
    trace_.add({.kind = *kind, .bytes = *bytes, .needed_ns = INT64_MAX});
    const chakra::Attribute* group = attribute_of(node, "pg_name");
    call_groups_.push_back(group != nullptr ? group->text() : "");
  }

  /// Its input holds a list in JSON. The whole world's group lists no ranks.
  void read_groups(const chakra::Node& node) {
    const std::string& text = node.inputs().values();
    const std::size_t first = std::min(text.find("[{"), text.size());
    try {
      for (const auto& group :
           nlohmann::json::parse(text.substr(first, text.rfind("}]") + 2 - first))) {
        const auto ranks = group.at("ranks").get<std::vector<std::int64_t>>();
        const auto size =
            ranks.empty() ? group.at("group_size").get<std::int64_t>() : std::ssize(ranks);
        if (size < 1 || size > most_ranks) throw InputError("a group's size is impossible");
        groups_[group.at("pg_name").get<std::string>()] = {size, stride_of(ranks)};
        trace_.ranks = std::max(trace_.ranks, static_cast<int>(size));
      }
    } catch (const nlohmann::json::exception&) {
      throw InputError("its list of process groups cannot be read");
    }
  }

  /// Each node's start if calls took no time, from which follow the calls' places.
  void schedule() {
    std::vector<std::vector<int>> followers(nodes_.size());
    std::vector<int> waits(nodes_.size());
    std::vector<int> ready;
    for (std::size_t next = 0, node = 0; node < nodes_.size(); ++node) {
      for (; next < nodes_[node].end_after; ++next) {
        const auto earlier = places_.find(after_[next]);
        if (earlier == places_.end()) {
          ++trace_.left_out["dependencies on nodes that it lacks"];
          continue;
        }
        followers[earlier->second].push_back(static_cast<int>(node));
        ++waits[node];
      }
      if (waits[node] == 0) ready.push_back(static_cast<int>(node));
    }
    std::vector<std::int64_t> starts(nodes_.size());
    for (std::size_t done = 0; done < ready.size(); ++done) {
      const int node = ready[done];
      const std::int64_t end = starts[node] + nodes_[node].length_ns;
      trace_.compute_ns = std::max(trace_.compute_ns, end);
      for (const int follower : followers[node]) {
        starts[follower] = std::max(starts[follower], end);
        if (--waits[follower] == 0) ready.push_back(follower);
      }
    }
    if (ready.size() < nodes_.size()) throw InputError("its nodes' dependencies form a cycle");
    for (const int node : ready)
      if (nodes_[node].call >= 0) place(nodes_[node].call, starts[node], followers[node], starts);
  }

  void place(int index, std::int64_t start, const std::vector<int>& followers,
             const std::vector<std::int64_t>& starts) {
    TracedCall& call = trace_.calls[index];
    call.issued_ns = start;
    for (const int follower : followers)
      if (nodes_[follower].call < 0) call.needed_ns = std::min(call.needed_ns, starts[follower]);
    issued_.push_back(index);
  }

  CallTrace trace_;
  std::vector<Entry> nodes_;
  std::vector<std::uint64_t> after_;
  std::unordered_map<std::uint64_t, int> places_;
  std::vector<std::string> call_groups_;
  std::vector<int> issued_;  ///< the calls, each after those that it depends on
  std::map<std::string, std::pair<int, int>> groups_;  ///< each one's size and stride
};

}  // namespace

CallTrace read_chakra(TraceFile& file) {
  ChakraReader reader;
  chakra::Metadata metadata;
  located("byte 0", [&] { read_message(file, metadata); });
  chakra::Node node;
  for (bool has_more = true; has_more;)
    located(fmt::format("the node at byte {}", file.position()), [&] {
      has_more = read_message(file, node);
      if (has_more) reader.read(node);
    });
  return std::move(reader).finish();
}

}  // namespace crosstalk
