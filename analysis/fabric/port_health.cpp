#include "analysis/fabric/port_health.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analysis/fabric/error_counter_names.hpp"
#include "core/checkup.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace crosstalk {
namespace {

constexpr double highest_corrected_ber = 1e-12;

struct Complaint {
  FindingCode code;
  Severity severity;
  std::string words;
  double amount = 0;
};

class PortJudge {
 public:
  PortJudge(const PortCounts& after, const PortHealthQuestion& question)
      : after_(after), question_(question), fabric_(question.fabric) {
    if (fabric_ != nullptr) index_.emplace(*fabric_, question.aliases);
    if (question.before != nullptr)
      for (const PortCounts::Count& count : question.before->counts)
        earlier_[count.series] = count.value;
  }

  PortHealth judge() && {
    std::set<std::string> devices;
    for (const PortCounts::Count& count : after_.counts)
      if (const auto meaning = meaning_of(count.counter);
          !meaning || meaning->kind != PortCounterKind::answers || count.value > 0)
        devices.insert(count.at.device);
    for (const std::string& device : devices)
      if (const auto node = find({device}).node) answering_.insert(*node);
    std::set<std::string> unknown;
    bool has_error_counter = after_.omits_zeros;
    for (const PortCounts::Count& count : after_.counts) {
      const auto meaning = meaning_of(count.counter);
      if (!meaning && contains_any(count.counter, "err _crc _fcs")) unknown.insert(count.counter);
      if (!meaning) continue;
      has_error_counter = has_error_counter || meaning->kind != PortCounterKind::answers;
      if (meaning->kind == PortCounterKind::answers && count.value == 0)
        add_silent_switch(find({count.at.device}).node, count.at.device);
      else if (const auto complaint = judge_count(count, *meaning))
        add(count, *complaint);
    }
    for (auto& entry : by_port_) health_.findings.push_back(std::move(entry.second));
    for (Finding& finding : health_.findings)
      if (!finding.summary.ends_with('.')) finding.summary += '.';
    find_unpolled(devices);
    find_unread();
    say_if_nothing_was_judged(has_error_counter, devices);
    if (!unknown.empty())
      health_.untested.push_back(fmt::format("the counters {}, because their names are not known",
                                             some_of(std::vector(unknown.begin(), unknown.end()))));
    return std::move(health_);
  }

 private:
  [[nodiscard]] PortIndex::Found find(const PortName& polled) const {
    return index_ ? index_->find(polled) : PortIndex::Found{};
  }
  [[nodiscard]] bool is_in_test(int link) const {
    return question_.links_in_test.empty() || question_.links_in_test[link];
  }

  std::optional<PortCounterMeaning> meaning_of(const std::string& counter) {
    const auto [known, is_new] = meanings_.try_emplace(counter);
    if (is_new) known->second = meaning_of_port_counter(counter);
    return known->second;
  }

  static std::optional<Complaint> judge_ber(double ber, bool is_raw) {
    const double highest = is_raw ? highest_raw_ber : highest_corrected_ber;
    if (ber <= (is_raw ? doubtful_raw_ber : highest)) return std::nullopt;
    return Complaint{codes::link_errors, ber > highest ? Severity::error : Severity::warning,
                     fmt::format("is {:.1g}, and the limit is {:g}", ber, highest), ber};
  }

  [[nodiscard]] std::optional<Complaint> judge_count(const PortCounts::Count& count,
                                                     PortCounterMeaning meaning) const {
    using enum PortCounterKind;
    if (meaning.kind == answers) return std::nullopt;
    if (meaning.kind == raw_ber || meaning.kind == corrected_ber)
      return judge_ber(count.value, meaning.kind == raw_ber);
    const FindingCode code = meaning.kind == flaps    ? codes::link_flap
                             : meaning.kind == errors ? codes::link_errors
                                                      : codes::link_loss;
    // A lossy fabric discards packets whenever it is congested.
    const Severity severity = meaning.kind == discards ? Severity::warning : Severity::error;
    if (count.value == 0 && !earlier_.contains(count.series)) return std::nullopt;
    if (question_.before == nullptr)
      return Complaint{code, severity, fmt::format("is {:.0f}", count.value), count.value};
    const auto found = earlier_.find(count.series);
    if (found == earlier_.end() && !question_.before->omits_zeros)
      return Complaint{code, Severity::warning, "was not read before, so its growth is not known"};
    const double growth = count.value - (found == earlier_.end() ? 0 : found->second);
    if (growth > 0) return Complaint{code, severity, fmt::format("grew by {:.0f}", growth), growth};
    if (growth < 0)
      return Complaint{code, Severity::warning, "was reset, so its growth is not known"};
    if (count.value > 0 && count.value == meaning.sticks_at)
      return Complaint{code, Severity::warning, "is saturated, so its growth is not known"};
    return std::nullopt;
  }

  void add(const PortCounts::Count& count, Complaint complaint) {
    const PortIndex::Found found = find(count.at);
    if (!may_be_in_test(found)) return;
    // Where other names are the fabric file's, this switch is no part of that fabric.
    if (!found.node && !answering_.empty()) complaint.severity = Severity::warning;
    const Subject subject =
        found.link ? link_subject(*fabric_, *found.link)
                   : Subject::of_link(count.at.device +
                                      (count.at.port.empty() ? "" : '/' + count.at.port));
    const PortName end = found.link ? port_name(*fabric_, *found.link, *found.node) : count.at;
    const auto [entry, is_new] = by_port_.try_emplace(
        {subject.name, complaint.code, complaint.severity},
        Finding{complaint.code,
                complaint.severity,
                {subject},
                (found.link ? describe_link(*fabric_, *found.link) : count.at.text()) + ':',
                complaint.amount == 0 ? "Clear the counters, and run again."
                : complaint.code == codes::link_loss
                    ? "Check the port's flow control, and the congestion behind it."
                    : "Clean or replace the cable and its optics."});
    Finding& finding = entry->second;
    constexpr std::string_view prefix = "switch_";
    finding.summary +=
        fmt::format("{} {}{} {}", is_new ? "" : ";",
                    count.counter.substr(count.counter.starts_with(prefix) ? prefix.size() : 0),
                    found.link ? " at " + end.text() : "", complaint.words);
    finding.evidence[count.counter] += complaint.amount;
  }

  [[nodiscard]] bool has_link_in_test(int node) {
    if (!adjacency_) adjacency_.emplace(*fabric_);
    return std::ranges::any_of(adjacency_->all(node),
                               [&](const auto& cable) { return is_in_test(cable.link); });
  }

  [[nodiscard]] bool may_be_in_test(const PortIndex::Found& port) {
    if (port.link) return is_in_test(*port.link);
    return !port.is_uncabled && (!port.node || has_link_in_test(*port.node));
  }

  void add_silent_switch(std::optional<int> node, const std::string& polled_name) {
    if (node && !has_link_in_test(*node)) return;
    std::vector<std::string> ends;
    if (node)
      for (const auto& cable : adjacency_->switches(*node))
        if (answering_.contains(cable.node))
          ends.push_back(port_name(*fabric_, cable.link, cable.node).text());
    const std::string name = node ? fabric_->node_name(*node) : polled_name;
    health_.findings.push_back(
        {codes::switch_down,
         node || answering_.empty() ? Severity::error : Severity::warning,
         {Subject::of_switch(name)},
         fmt::format("{} does not answer for its counters{}.", name,
                     ends.empty() ? "" : "; it belongs behind " + some_of(ends)),
         "Check its power, and that it answers management queries."});
  }

  [[nodiscard]] bool is_of_another_fabric(const std::set<std::string>& devices) const {
    const auto is_known = [&](const PortCounts::Count& count) {
      return find(count.at).node.has_value();
    };
    return fabric_ != nullptr && !devices.empty() && std::ranges::none_of(after_.counts, is_known);
  }

  void say_if_nothing_was_judged(bool has_error_counter, const std::set<std::string>& devices) {
    if (!has_error_counter)
      health_.untested.emplace_back(
          "the switches' error counters, because no series has a name that is known for one");
    const bool is_foreign = is_of_another_fabric(devices);
    if (is_foreign)
      health_.untested.push_back(
          fmt::format("the fabric's switches, because it has none called {}; join the names with "
                      "--switch-names",
                      some_of(std::vector(devices.begin(), devices.end()))));
    health_.has_judged = has_error_counter && !is_foreign;
  }

  void find_unread() {
    std::set<std::string> ports;
    for (const PortCounts::Count& count : after_.without_value)
      if (meaning_of(count.counter) && may_be_in_test(find(count.at)))
        ports.insert(count.at.text());
    if (!ports.empty())
      health_.untested.push_back(
          fmt::format("some error counters of {}, because they have no value",
                      some_of(std::vector(ports.begin(), ports.end()))));
  }

  void find_unpolled(const std::set<std::string>& devices) {
    std::set<std::string> unpolled;
    const bool knows_all = !answering_.empty() && (after_.lists_switches || !after_.omits_zeros);
    for (int node = knows_all ? fabric_->nic_count() : 0; knows_all && node < fabric_->node_count();
         ++node) {
      if (answering_.contains(node) || fabric_->switch_at(node).notional) continue;
      if (after_.lists_switches)
        add_silent_switch(node, "");
      else if (has_link_in_test(node))
        unpolled.insert(fabric_->node_name(node));
    }
    if (!knows_all && question_.before != nullptr && !after_.omits_zeros)
      for (const PortCounts::Count& count : question_.before->counts)
        if (!devices.contains(count.at.device)) unpolled.insert(count.at.device);
    if (!unpolled.empty())
      health_.untested.push_back(
          fmt::format("the counters of {}, because none was given for them",
                      some_of(std::vector(unpolled.begin(), unpolled.end()))));
  }

  const PortCounts& after_;
  const PortHealthQuestion& question_;
  const Fabric* fabric_;
  std::optional<PortIndex> index_;
  std::optional<Adjacency> adjacency_;
  std::unordered_map<std::string, double> earlier_;
  std::unordered_map<std::string, std::optional<PortCounterMeaning>> meanings_;
  std::set<int> answering_;  ///< nodes
  std::map<std::tuple<std::string, FindingCode, Severity>, Finding> by_port_;
  PortHealth health_;
};

}  // namespace

PortHealth judge_ports(const PortCounts& after, const PortHealthQuestion& question) {
  return PortJudge(after, question).judge();
}

}  // namespace crosstalk
