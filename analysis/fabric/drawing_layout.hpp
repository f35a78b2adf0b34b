#pragma once

#include <string>
#include <vector>

#include "analysis/render/svg.hpp"
#include "topology/fabric.hpp"

namespace crosstalk {

/// Where the boxes of a fabric's drawing go.
struct DrawingLayout {
  enum class Kind { host, network_switch, notional };
  struct Group {
    Box box;
    Kind kind;
    std::string label;
    std::string tooltip;
  };
  struct Caption {
    Point at;
    std::string text;
  };

  std::vector<Group> groups;
  std::vector<int> group_of_node;
  std::vector<Caption> captions;
  bool is_condensed = false;  ///< some box stands for several things
  double bottom = 0;
};

DrawingLayout lay_out(const Fabric& fabric, double width, double top);

}  // namespace crosstalk
