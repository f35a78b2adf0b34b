#include "cli/paper_cluster.hpp"

#include "bench/transports/all_transports.hpp"
#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "topology/formats/fabric_source.hpp"

namespace crosstalk {

Cluster cluster_on(std::string description) {
  if (description.empty()) description = environment_value(fabric_variable).value_or("");
  if (description.empty())
    throw InputError(
        "name the fabric to plan on, as in --fabric "
        "fat-tree:hosts=8,leaves=2,spines=4,rate=400Gbps");
  Cluster cluster;
  launch_on_every_nic(
      cluster, std::make_shared<const Fabric>(load_fabric(
                   description, [](const std::string& path) { return read_text_file(path); })));
  cluster.transports = all_transports();
  cluster.automatic_transport = "verbs";
  cluster.classes = environment_value(classes_variable).value_or("");
  return cluster;
}

}  // namespace crosstalk
