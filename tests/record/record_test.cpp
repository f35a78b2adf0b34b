#include <cmath>
#include <map>

#include "record/notes.hpp"
#include "record/reader.hpp"
#include "record/resolution.hpp"
#include "record/writer.hpp"
#include "support/helpers.hpp"

namespace crosstalk {
namespace {

class Record : public testing::Test {
 protected:
  RecordWriter begin(Existing existing = Existing::keep) {
    return {path(), {.planned_phases = 2, .about = {{"note", "µ and \"quotes\""}}}, existing};
  }

  static void add_phase(RecordWriter& writer, int phase) {
    writer.append(std::vector<PhaseRow>{{.trial = phase, .kind = "together"}});
    writer.append(std::vector<CounterSampleRow>{{phase, 0, 1, std::nullopt}, {phase, 0, 2, 0}});
    writer.commit_phase();
  }

  [[nodiscard]] std::filesystem::path path() const { return folder_ / "run.h5"; }

 private:
  ScratchFolder folder_;
};

TEST_F(Record, IsReadableAfterEveryPhaseAndWholeAtTheEnd) {
  RecordWriter writer = begin();
  for (int phase = 0; phase < 2; ++phase) {
    writer.append(std::vector<IterationRow>(100'000, {.phase = phase}));
    EXPECT_EQ(RecordReader(path()).read<PhaseRow>().size(), phase);
    add_phase(writer, phase);
    EXPECT_EQ(RecordReader(path()).read<IterationRow>().size(), 100'000 * (phase + 1));
    EXPECT_FALSE(RecordReader(path()).complete());
  }
  writer.finish();
  const RecordReader record(path());
  EXPECT_TRUE(record.complete());
  EXPECT_FALSE(std::filesystem::exists(parts_folder(path())));
  EXPECT_EQ(record.header().fact("note"), "µ and \"quotes\"");
  EXPECT_EQ(record.read<IterationRow>().back().phase, 1);
  EXPECT_EQ(record.read<CounterSampleRow>().at(2).value, std::nullopt);
  EXPECT_EQ(record.read<CounterSampleRow>().at(3).value, 0);
}

TEST_F(Record, ThatIsOutdatedLeavesTheLaterOne) {
  RecordWriter::write_without_phases(path(), {.about = {{"note", "final"}}}, [] { return false; });
  RecordWriter::write_without_phases(path(), {.about = {{"note", "stale"}}}, [] { return true; });
  EXPECT_EQ(RecordReader(path()).header().fact("note"), "final");
  EXPECT_FALSE(std::filesystem::exists(parts_folder(path())));
}

TEST_F(Record, NeverTakesAnotherRunsPhasesForItsOwn) {
  const std::filesystem::path kept = path().string() + ".kept";
  {
    RecordWriter first = begin();
    add_phase(first, 0);
    std::filesystem::copy(part_path(path(), 0), kept);
  }
  begin(Existing::replace);
  std::filesystem::copy(kept, part_path(path(), 0));
  EXPECT_TRUE(RecordReader(path()).read<PhaseRow>().empty());
}

TEST_F(Record, AnUnfinishedRunIsNotReplacedUnasked) {
  RecordWriter writer = begin();
  add_phase(writer, 0);
  EXPECT_THAT(refusal([&] { begin(); }), HasSubstr("--force"));
  std::filesystem::remove(path());
  EXPECT_THAT(refusal([&] { begin(); }), HasSubstr("another run's phases"));
  EXPECT_TRUE(std::filesystem::exists(part_path(path(), 0)));
}

TEST(Notes, KeepEachSubjectsKindAndHost) {
  const std::vector<std::vector<Subject>> cases{
      {},
      {Subject::of_job("gpt")},
      {Subject::other("")},
      {Subject::of_link("leaf0-spine0"), Subject::of_host("a"), Subject::of_nic("a/1", "a"),
       Subject::of_path("a to b"), Subject::of_arm(" size=1M"), Subject::other("log:3")}};
  for (const std::vector<Subject>& subjects : cases)
    EXPECT_EQ(finding_of(note_of({.code = codes::slow_link, .subjects = subjects})).subjects,
              subjects);
}

TEST(Notes, KeepEvidenceExactly) {
  const std::map<std::string, double> evidence{
      {"a=b", 1.0 / 3}, {"huge", 1e300}, {"ratio", HUGE_VAL}};
  EXPECT_EQ(finding_of(note_of({.evidence = evidence})).evidence, evidence);
}

TEST(Notes, OfOtherReleasesAreReadAndDamagedOnesRefused) {
  NoteRow note{"new-code", "error", "a\nb"};
  EXPECT_EQ(finding_of(note).code.name(), "new-code");
  EXPECT_THAT(finding_of(note).subjects, ElementsAre(Subject::other("a"), Subject::other("b")));
  note.subject_kinds = "host\nnew-kind";
  note.subject_hosts = "a\n";
  EXPECT_THAT(finding_of(note).subjects, ElementsAre(Subject::of_host("a"), Subject::other("b")));
  note.subject_hosts = "a";
  EXPECT_THAT(refusal([&] { finding_of(note); }), HasSubstr("damaged"));
}

TEST(Resolution, RoundingMovesNoTimeAcrossAWindowsEdge) {
  for (std::int64_t ns = 0; ns < 3000; ++ns) {
    const std::int64_t rounded = rounded_beside(1030, 2000, 256, ns);
    EXPECT_EQ(rounded >= 1030 && rounded < 2000, ns >= 1030 && ns < 2000) << ns;
  }
  EXPECT_EQ(rounded_beside(1030, 2000, 256, 1500), 1536);
}

}  // namespace
}  // namespace crosstalk
