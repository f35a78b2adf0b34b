#include "bench/counters/infiniband_text.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr std::string_view summary_heading = "## Summary:";
constexpr std::string_view ber_heading = "Physical Counters and BER Info";

bool heads_node(std::string_view line) {
  return line.starts_with("Errors for ") || line.starts_with("Data Counters for ");
}
bool heads_perfquery(std::string_view line) {
  return line.starts_with("# Port") && line.find("counters: Lid ") != std::string_view::npos;
}
bool lists_switch(std::string_view line) {
  const auto parts = words(line);
  return parts.size() > 3 && parts[0] == "Switch" && parts[1] == ":" && parts[2].starts_with("0x");
}

std::string quoted_in(std::string_view line) {
  const auto first = line.find('"');
  return first == std::string_view::npos
             ? ""
             : std::string(line.substr(first + 1, line.rfind('"') - first - 1));
}

/// Many switches have one description, so the GUID stands beside it.
std::string with_guid(const std::string& description, std::string_view guid) {
  std::uint64_t number = 0;
  if (!guid.starts_with("0x") ||
      std::from_chars(guid.data() + 2, guid.data() + guid.size(), number, 16).ec != std::errc{})
    throw InputError("'{}' is not a GUID", guid);
  return fmt::format("{} ({:#x})", description, number);
}

/// mlxlink colours its values.
std::string without_colours(std::string_view text) {
  std::string plain;
  for (auto escape = text.find('\x1b'); escape != std::string_view::npos;
       escape = text.find('\x1b')) {
    plain += text.substr(0, escape);
    text.remove_prefix(std::min(text.find('m', escape), text.size() - 1) + 1);
  }
  return plain += text;
}

class InfinibandReader {
 public:
  void read(std::string_view line) {
    if (heads_node(line)) {
      description_ = quoted_in(line);
      section_ = Section::none;
      has_summary_ = false;
    } else if (line.starts_with("GUID ")) {
      read_port_errors(line);
    } else if (line.starts_with(summary_heading)) {
      text_.omits_zeros = has_summary_ = true;
    } else if (lists_switch(line)) {
      add({with_guid(quoted_in(line), words(line)[2]), "", "up", "1", true});
      text_.lists_switches = true;
    } else if (heads_perfquery(line)) {
      begin_perfquery(words(line.substr(line.find("Lid "))));
    } else if (line.starts_with("# ")) {
      const auto parts = words(line);
      device_ = parts.size() == 3 ? parts[1] : "";
      port_ = parts.back();
      section_ = Section::none;
    } else if (line == ber_heading) {
      if (device_.empty())
        throw InputError("mlxlink does not name its port; print `# DEVICE PORT` before its output");
      section_ = Section::mlxlink;
    } else if (section_ != Section::none) {
      read_field(line);
    }
  }

  InfinibandText finish() && {
    if (!has_summary_)
      throw InputError("ibqueryerrors's output has no summary, so it was cut short; run it again");
    return std::move(text_);
  }

 private:
  enum class Section { none, perfquery, mlxlink };

  /// perfquery gives a port's traffic both with and without -x.
  void add(InfinibandText::Count count) {
    if (seen_.emplace(count.device, count.port, count.counter).second)
      text_.counts.push_back(std::move(count));
    else if (section_ == Section::mlxlink)
      throw InputError("{} {} comes twice; print `# DEVICE PORT` before each output of mlxlink",
                       count.device, count.port);
  }

  /// GUID 0x200003 port 2: [SymbolErrorCounter == 900] [PortXmitData == 12024 (46.969KB)]
  void read_port_errors(std::string_view line) {
    const auto head = words(line.substr(0, line.find(':')));
    if (head.size() != 4 || head[2] != "port")
      throw InputError("this is not one of ibqueryerrors's lines, GUID 0x... port N: [NAME == N]");
    if (head[3] == "ALL") return;
    const auto fields = split(line, '[');
    for (auto field = fields.begin() + 1; field != fields.end(); ++field) {
      const auto parts = words(field->substr(0, field->find(']')));
      if (parts.size() < 3 || parts[1] != "==" || field->find(']') == std::string_view::npos)
        throw InputError("'[{}' is not of the form [NAME == N]", *field);
      add({with_guid(description_, head[1]), std::string(head[3]), std::string(parts[0]),
           std::string(parts[2])});
    }
  }

  /// Lid 8 port 5
  void begin_perfquery(const std::vector<std::string_view>& parts) {
    if (parts.size() < 4) throw InputError("this heading of perfquery's names no port");
    device_ = fmt::format("lid {}", parts[1]);
    port_ = parts[3];
    section_ = Section::perfquery;
  }

  void read_field(std::string_view line) {
    const auto colon = line.find(':');
    if (colon == std::string_view::npos) return;
    const std::string name(trim(line.substr(0, colon)));
    const std::string_view value =
        trim(line.substr(std::min(line.find_first_not_of(":.", colon), line.size())));
    const bool is_ber = name.ends_with(" BER");
    if (section_ == Section::perfquery
            ? !contains_any(name, "Select")
            : is_ber || name.ends_with(" Errors") || name.ends_with(" Counter"))
      add({device_, port_, name, std::string(value), is_ber});
  }

  InfinibandText text_;
  std::set<std::tuple<std::string, std::string, std::string>> seen_;
  Section section_ = Section::none;
  std::string description_;
  std::string device_;
  std::string port_;
  bool has_summary_ = true;
};

}  // namespace

std::optional<InfinibandText> parse_infiniband_text(std::string_view text) {
  const std::string plain = without_colours(text);
  const auto lines = split(plain, '\n');
  if (std::ranges::none_of(lines, [](std::string_view line) {
        return heads_node(line) || heads_perfquery(line) || lists_switch(line) ||
               line.starts_with(summary_heading) || line == ber_heading;
      }))
    return std::nullopt;
  InfinibandReader reader;
  for (std::size_t line = 0; line < lines.size(); ++line)
    located(fmt::format("output:{}", line + 1), [&] { reader.read(lines[line]); });
  return std::move(reader).finish();
}

}  // namespace crosstalk
