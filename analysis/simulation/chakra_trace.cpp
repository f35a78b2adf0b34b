#include "analysis/simulation/chakra_trace.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <cmath>

#include "chakra.pb.h"
#include "core/error.hpp"

namespace crosstalk {
namespace {

chakra::Attribute& attribute(chakra::Node& node, const char* name) {
  chakra::Attribute& added = *node.add_attributes();
  added.set_name(name);
  return added;
}

chakra::Node node_of(std::uint64_t id, chakra::Node::Type type, const char* name,
                     bool is_on_cpu = false) {
  chakra::Node node;
  node.set_id(id);
  node.set_name(name);
  node.set_type(type);
  attribute(node, "is_cpu_op").set_flag(is_on_cpu);
  return node;
}

chakra::Node node_for(const Operation& each, std::uint64_t id, int rank, int tag) {
  // On the GPU it would wait for any compute.
  if (each.is_join) return node_of(id, chakra::Node::COMPUTE, "join", true);
  if (each.computes()) {
    chakra::Node node = node_of(id, chakra::Node::COMPUTE, "compute");
    node.set_duration_us(std::llround(each.compute_s * 1e6));
    return node;
  }
  chakra::Node node = each.is_send ? node_of(id, chakra::Node::SEND, "send")
                                   : node_of(id, chakra::Node::RECEIVE, "receive");
  attribute(node, "comm_src").set_small(each.is_send ? rank : each.peer);
  attribute(node, "comm_dst").set_small(each.is_send ? each.peer : rank);
  attribute(node, "comm_tag").set_small(tag);
  attribute(node, "comm_size").set_large(static_cast<std::int64_t>(std::max<Bytes>(each.size, 1)));
  return node;
}

}  // namespace

std::string chakra_trace(const SimCase& sim, int rank, const std::vector<Operation>& operations) {
  const int iterations = sim.job_of(rank).iterations;
  std::string trace;
  google::protobuf::io::StringOutputStream bytes(&trace);
  google::protobuf::io::CodedOutputStream coded(&bytes);
  const auto append = [&](const google::protobuf::MessageLite& message) {
    coded.WriteVarint64(message.ByteSizeLong());
    message.SerializeWithCachedSizes(&coded);
  };
  chakra::Metadata metadata;
  metadata.set_version("0.0.4");
  append(metadata);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const std::uint64_t first = iteration * (operations.size() + 1);
    chakra::Node compute = node_of(first, chakra::Node::COMPUTE, "compute");
    compute.set_duration_us(std::llround(sim.pause_s(rank, iteration) * 1e6));
    for (std::size_t back = 1; iteration > 0 && back <= operations.size() + 1; ++back)
      compute.add_after(first - back);
    append(compute);
    for (std::uint64_t id = first; const Operation& each : operations) {
      chakra::Node node = node_for(each, ++id, rank, each.number * iterations + iteration);
      node.add_after(first);
      for (const int awaited : each.after) node.add_after(first + 1 + awaited);
      append(node);
    }
  }
  coded.Trim();
  return trace;
}

}  // namespace crosstalk
