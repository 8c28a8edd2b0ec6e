#include "core/io/reports/reports.h"

#include <random>
#include <string>

#include "core/io/module_file.h"
#include "core/io/proto/hlo_proto.h"
#include "tests/support/hlo.h"
#include "tests/support/profile.h"
#include "tests/support/scratch_folder.h"

namespace hloscope {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

constexpr int64_t kMicrosecond = 1'000'000;
enum StatId { kHloOp = 1, kProgramId, kHloProto, kDeviceDuration, kNamedByRef };

auto OpIs(const char* name, int events, double microseconds, double self) {
  return FieldsAre(name, events, DoubleNear(microseconds / 1e6, 1e-12),
                   DoubleNear(self / 1e6, 1e-12));
}

std::string TableEntry(int table, int id, const std::string& name, const std::string& more = "") {
  return ProtoField(table, ProtoField(1, id) + ProtoField(2, ProtoField(2, name) + more));
}

std::string XPlane(const std::string& name, const std::string& contents) {
  return ProtoField(1, ProtoField(2, name) + contents + TableEntry(5, kHloOp, "hlo_op") +
                           TableEntry(5, kProgramId, "program_id") +
                           TableEntry(5, kHloProto, "Hlo Proto") +
                           TableEntry(5, kDeviceDuration, "device_duration_ps") +
                           TableEntry(5, kNamedByRef, "y"));
}

std::string XLine(const std::string& name, const std::string& events) {
  return ProtoField(3, ProtoField(2, name) + events);
}

std::string XEvent(int kind, int start, int duration, const std::string& stat) {
  return ProtoField(4, ProtoField(1, kind) + ProtoField(2, start * kMicrosecond) +
                           ProtoField(3, duration * kMicrosecond) + ProtoField(4, stat) +
                           ProtoField(4, ProtoField(1, kProgramId) + ProtoField(3, 7)));
}

std::string OfOp(const std::string& name) { return ProtoField(1, kHloOp) + ProtoField(5, name); }

// A module of x and y, and an assignment that puts y at offset 64 of an allocation of 80 bytes.
std::string HloProtoWithBuffers() {
  const auto module =
      Parse("HloModule f ENTRY e { x = f32[4] parameter(0) ROOT y = f32[4] abs(x) }");
  const std::string value = ProtoField(1, 3) + ProtoField(3, ProtoField(2, "y"));
  const std::string assigned = ProtoField(1, 3) + ProtoField(2, 64) + ProtoField(3, 16);
  return ProtoField(1, WriteHloProto(*module).bytes) +
         ProtoField(
             3, ProtoField(1, value) + ProtoField(3, ProtoField(2, 80) + ProtoField(9, assigned)));
}

std::string CpuProfile() {
  const std::string stats =
      ProtoField(5, ProtoField(1, kProgramId) + ProtoField(4, 7)) +
      ProtoField(5, ProtoField(1, kHloProto) + ProtoField(6, HloProtoWithBuffers()));
  const std::string by_ref = ProtoField(1, kHloOp) + ProtoField(7, kNamedByRef);
  return XPlane("/host:metadata", TableEntry(4, 1, "f(7)", stats)) +
         XPlane("/host:CPU",
                XLine("main", XEvent(1, 0, 10, OfOp("while")) + XEvent(1, 1, 3, by_ref) +
                                  XEvent(1, 5, 4, by_ref) + XEvent(1, 20, 9, "")));
}

TEST(ProfileTest, BothFormsGiveEachInstructionItsTimeAndItsSelfTime) {
  const std::string trace = TraceJson("f", {{"while", 0, 10}, {"y", 1, 3}, {"y", 5, 4}});
  for (const std::string& contents : {CpuProfile(), trace}) {
    const Profile profile = Must(ReadProfile("p", contents));
    ASSERT_EQ(profile.programs.size(), 1);
    EXPECT_EQ(profile.programs[0].module, "f");
    EXPECT_THAT(profile.programs[0].ops, ElementsAre(OpIs("while", 1, 10, 3), OpIs("y", 2, 7, 7)));
  }
}

TEST(ProfileTest, ATraceMayHaveAByteOrderMarkAndQuotedNumbers) {
  const Profile profile = Must(ReadProfile("p",
                                           "\xEF\xBB\xBF"
                                           R"({"traceEvents": [
    {"ph": "X", "ts": "1", "dur": "3", "args": {"hlo_op": "y", "hlo_module": "f"}}]})"));
  EXPECT_THAT(profile.programs[0].ops, ElementsAre(OpIs("y", 1, 3, 3)));
}

TEST(BufferAssignmentTest, MayHaveAByteOrderMarkAndCarriageReturns) {
  const ScratchFolder folder;
  folder.Write("m-buffer-assignment.txt",
               "\xEF\xBB\xBF"
               "allocation 0: size 64:\rallocation 1: size 8:\r");
  const Reports reports = ReadReportsOf(folder.Write("m.txt", ""));
  ASSERT_TRUE(reports.buffers);
  EXPECT_EQ(reports.buffers->allocations.size(), 2);
}

TEST(ProfileTest, AGpuCountsKernelsAndNotTheirLaunches) {
  const std::string contents =
      XPlane("/host:CPU", XLine("main", XEvent(1, 0, 50, OfOp("dot.1")))) +
      XPlane("/device:GPU:0",
             TableEntry(4, 2, "loop_fusion_3") +
                 XLine("Stream #1",
                       XEvent(1, 0, 2, OfOp("dot.1")) + XEvent(2, 2, 5, OfOp("command_buffer_0"))));
  EXPECT_THAT(Must(ReadProfile("p", contents)).programs[0].ops,
              ElementsAre(OpIs("dot.1", 1, 2, 2), OpIs("loop_fusion_3", 1, 5, 5)));
}

TEST(ProfileTest, ATpuCountsItsLineOfOpsByTheDevicesClock) {
  const std::string event =
      XEvent(1, 0, 9, ProtoField(1, kDeviceDuration) + ProtoField(4, 4 * kMicrosecond));
  const std::string contents =
      XPlane("/device:TPU:0", TableEntry(4, 1, "%fusion.2 = f32[8] fusion(%x)") +
                                  XLine("XLA Modules", event) + XLine("XLA Ops", event));
  EXPECT_THAT(Must(ReadProfile("p", contents)).programs[0].ops,
              ElementsAre(OpIs("fusion.2", 1, 4, 4)));
}

TEST(ProfileTest, OpensAloneWithItsModuleAndItsBuffers) {
  const ScratchFolder folder;
  const std::string path = folder.Write("host.xplane.pb", CpuProfile());
  const ModuleFile file = ReadModuleFile(path);
  ASSERT_NE(file.module, nullptr) << file.Format(file.diagnostics);
  const Reports reports = ReadReportsOf(path);
  ASSERT_TRUE(reports.profile && reports.buffers);
  EXPECT_THAT(
      reports.buffers->allocations,
      ElementsAre(FieldsAre(80, 0, false, ElementsAre(FieldsAre("y", ShapeIndex(), 64, 16)))));

  const ModuleFile trace = ReadModule("t", TraceJson("f", {{"y", 0, 1}}));
  EXPECT_THAT(trace.Format(trace.diagnostics), HasSubstr("does not hold its module"));
}

TEST(ProfileTest, DamageGetsAnError) {
  const std::string whole = CpuProfile();
  EXPECT_THAT(ReadProfile("p", whole.substr(0, whole.size() - 3)),
              FailsWith("truncated or damaged"));
  EXPECT_THAT(ReadProfile("p", TraceJson("f", {{"y", 0, 1}}).substr(0, 70)), FailsWith("byte 71"));
  EXPECT_THAT(ReadProfile("p", TraceJson("f", {})), FailsWith("no event of an HLO instruction"));
  EXPECT_THAT(ReadProfile("p", "HloModule f"), FailsWith("not a profile"));
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string changed = whole;
    changed[random() % changed.size()] = static_cast<char>(random());
    const absl::StatusOr<Profile> profile = ReadProfile("p", changed);
    if (profile.ok()) {
      EXPECT_GE(profile->programs.at(0).seconds, 0);
    }
  }
}

TEST(BufferAssignmentTest, IsFoundBesideTheTextInOldAndNewSpellings) {
  const ScratchFolder folder;
  const std::string module = folder.Write("m.txt", "");
  folder.Write("m-buffer-assignment.txt", R"(BufferAssignment:
allocation 0: 0x7f00, size 64, color 2, thread-local:
 value: <9 while.3{2,0} (phi) @2> (size=24,offset=8): f32[6]{0}
 reused by buffers of a different color:
  value: <4 other @0> (color=0)

Total bytes used: 64 (64B)
)");
  ASSERT_NE(ReadReportsOf(module).buffers, nullptr);
  EXPECT_THAT(ReadReportsOf(module).buffers->allocations,
              ElementsAre(FieldsAre(64, 2, true,
                                    ElementsAre(FieldsAre("while.3", ShapeIndex{2, 0}, 8, 24)))));

  folder.Write("m-buffer-assignment.txt", "allocation 0: size 64:\n value: <9 while.3> (size=2");
  EXPECT_THAT(ReadReportsOf(module).warnings,
              ElementsAre(HasSubstr("assignment.txt: line 2: expected")));
}

}  // namespace
}  // namespace hloscope
