#include <algorithm>

#include "core/text.hpp"
#include "topology/formats/cable_list.hpp"
#include "topology/formats/formats.hpp"

#ifdef CROSSTALK_HAS_GRAPHVIZ
#include <cgraph.h>

#include <cstdio>
#include <memory>
#endif

namespace crosstalk {
namespace {

#ifdef CROSSTALK_HAS_GRAPHVIZ

/// Graphviz reports to a function that takes no context.
std::string& complaints() {
  static std::string text;
  return text;
}

[[noreturn]] void refuse_as_graphviz_did(const TextFile& file) {
  // "Error: syntax error in line 3 near '--'"
  Scanner scanner(std::string_view(complaints()).substr(0, complaints().find('\n')));
  scanner.skip_past(":");
  if (scanner.rest().find(" in line ") == std::string_view::npos)
    throw InputError("{}: Graphviz cannot read it: {}", file.path, scanner.rest());
  const std::string_view cause = scanner.until(" in line ");
  const std::string_view line = scanner.word();
  if (to_integer(line) > std::ranges::count(file.text, '\n') + 1)
    throw InputError("{}: it ends in the middle of a graph, so it may be cut short", file.path);
  throw InputError(
      R"({}:{}: {} {}; a cable is "leaf1":"swp7" -- "n01":"eth2", inside graph G {{ }})", file.path,
      line, cause, scanner.rest());
}

using Graph = std::unique_ptr<Agraph_t, decltype(&agclose)>;

/// Graphviz stops after each graph, and would pass over whatever follows the first.
std::vector<Graph> parse_graphs(const TextFile& file) {
  // It says nothing of a comment that is never closed, but that swallows this graph too.
  constexpr std::string_view last_graph = "end_of_file";
  std::string copy = fmt::format("{}\ngraph {} {{}}", file.text, last_graph);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(
      ::fmemopen(copy.data(), copy.size(), "r"), std::fclose);
  if (!stream) throw RunError("{}: cannot read it: {}", file.path, errno_text());
  complaints().clear();
  agseterrf([](char* text) {  // NOLINT(readability-non-const-parameter): Graphviz's signature
    complaints() += text;
    return 0;
  });
  agsetfile(nullptr);
  agreadline(1);
  std::vector<Graph> graphs;
  while (Agraph_t* graph = agread(stream.get(), nullptr)) graphs.emplace_back(graph, agclose);
  if (!complaints().empty()) refuse_as_graphviz_did(file);
  if (graphs.empty() || agnameof(graphs.back().get()) != last_graph)
    throw InputError("{}: a comment or a quotation is never closed", file.path);
  graphs.pop_back();
  return graphs;
}

std::string attribute(void* object, std::string name) {
  const char* value = agget(object, name.data());
  return value != nullptr ? value : "";
}

/// Graphviz keeps no line numbers, so look for the statement that has all these names.
std::string origin_of(const TextFile& file, const std::vector<std::string>& names) {
  int found = 0;
  for_each_line(file, [&](std::string_view line, int number) {
    std::string bare(line);
    std::ranges::replace_if(
        bare,
        [](char letter) {
          return std::string_view("\":;[").find(letter) != std::string_view::npos;
        },
        ' ');
    const auto own = words(bare);
    const auto is_there = [&](const std::string& name) {
      return name.empty() || std::ranges::count(own, name) > 0;
    };
    if (!line.starts_with('#') && std::ranges::all_of(names, is_there)) found = number;
  });
  return found == 0 ? file.path : fmt::format("{}:{}", file.path, found);
}

void read_edge(const TextFile& file, Agedge_t* edge, CableList& list) {
  const CableList::End one{agnameof(agtail(edge)), attribute(edge, "tailport")};
  const CableList::End other{agnameof(aghead(edge)), attribute(edge, "headport")};
  try {
    const std::string speed = attribute(edge, "speed");
    list.connect(one, other, speed.empty() ? std::nullopt : std::optional(parse_link_speed(speed)),
                 file.path);
  } catch (const InputError& error) {
    throw InputError("{}: {}", origin_of(file, {one.device, one.port, other.device, other.port}),
                     error.what());
  }
}

void read_graph(const TextFile& file, const Graph& graph, CableList& list) {
  if (agisstrict(graph.get()) != 0)
    list.notes.push_back(fmt::format(
        "{} is a strict graph, so only one cable between two devices is read. Remove the word "
        "`strict` if any are parallel.",
        file.path));
  std::map<unsigned, Agedge_t*> in_file_order;
  for (Agnode_t* node = agfstnode(graph.get()); node != nullptr;
       node = agnxtnode(graph.get(), node)) {
    located(file.path, [&] {
      const auto role = CableList::role_called(attribute(node, "function"));
      auto& device = list.device(agnameof(node), file.path);
      if (role != DeviceRole::unknown) device.role = role;
    });
    for (Agedge_t* edge = agfstout(graph.get(), node); edge != nullptr;
         edge = agnxtout(graph.get(), edge))
      in_file_order[edge->base.tag.seq] = edge;
  }
  for (const auto& entry : in_file_order) read_edge(file, entry.second, list);
}

void read_graphs(const TextFile& file, CableList& list) {
  for (const Graph& graph : parse_graphs(file)) read_graph(file, graph, list);
}

#else

void read_graphs(const TextFile& file, CableList& /*list*/) {
  throw InputError(
      "{}: this build cannot read Graphviz files; install libgraphviz-dev and build again, or list "
      "the cables in a CSV",
      file.path);
}

#endif

}  // namespace

bool marks_dot(std::string_view line) {
  const std::string first = lower(line.substr(0, line.find_first_of(" \t{")));
  return (first == "graph" || first == "digraph" || first == "strict") &&
         (line.find('{') != std::string_view::npos || words(line).size() <= 3);
}

Assembly read_dot(TextFiles files, const Parameters& parameters) {
  CableList list;
  for (const TextFile& file : files) read_graphs(file, list);
  return std::move(list).assemble(parameters);
}

}  // namespace crosstalk
