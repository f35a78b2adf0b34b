#include "topology/link_table.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace crosstalk {

LinkTable::LinkTable(const Fabric* blueprint) : blueprint_(blueprint) {
  for (int planned = 0; is_planned(planned); ++planned)
    numbers_.emplace(names_.emplace_back(blueprint->link_name(planned)), planned);
}

int LinkTable::link(const std::string& name) {
  const auto [entry, is_new] = numbers_.try_emplace(name, size());
  if (is_new) names_.push_back(name);
  return entry->second;
}

bool LinkTable::is_planned(int link) const {
  return blueprint_ != nullptr && link < std::ssize(blueprint_->links);
}

std::optional<Rate> LinkTable::rate(int link) const {
  return is_planned(link) ? blueprint_->known_rate(link) : std::nullopt;
}

std::string LinkTable::text_of(const Path& path) const {
  std::vector<std::string> lines;
  lines.reserve(path.size());
  for (const LinkDirection direction : path)
    lines.push_back(fmt::format("{} {}", names_[direction.link()], direction.up_or_down()));
  return join(lines, "\n");
}

Path LinkTable::parse(std::string_view text) {
  Path path;
  for (const auto line : split(text, '\n'))
    if (!line.empty())
      path.emplace_back(link(std::string(line.substr(0, line.rfind(' ')))), line.ends_with(" up"));
  return path;
}

}  // namespace crosstalk
