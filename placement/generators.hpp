#pragma once

#include <string_view>

#include "placement/fabric.hpp"

namespace crosstalk {

/// The fabric that a text such as "fat-tree:hosts=8,leaves=2,spines=4,rate=200Mbps" describes.
Fabric generate_fabric(std::string_view description);

}  // namespace crosstalk
