#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "topology/fabric.hpp"

namespace crosstalk {

/// Gives a file's text, or throws InputError. A description may name several files.
using ReadFabricFile = std::function<std::string(const std::string& path)>;

/// The fabric that a generator describes, or files and the parameters that complete them:
/// "topology.conf,nics=8,rate=400Gbps" or "ibnetdiscover.txt,opensm-lfts.dump".
Fabric load_fabric(std::string_view description, const ReadFabricFile& read);

}  // namespace crosstalk
