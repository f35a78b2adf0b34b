#include "placement/fabric_source.hpp"

#include "placement/generators.hpp"

namespace crosstalk {

Fabric load_fabric(std::string_view description, const ReadFabricFile& /*read*/) {
  return generate_fabric(description);
}

}  // namespace crosstalk
