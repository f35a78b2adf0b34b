#pragma once

#include <string_view>

#include "topology/fabric.hpp"

namespace crosstalk {

/// Whether the text is meant as a generator, even a misspelt one, rather than as a file's name.
bool names_generator(std::string_view description);

/// The fabric that a text such as "fat-tree:hosts=8,leaves=2,spines=4,rate=200Mbps" describes.
Fabric generate_fabric(std::string_view description);

}  // namespace crosstalk
