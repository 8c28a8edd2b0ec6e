#include <random>
#include <string>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/file.h"
#include "core/io/module_file.h"
#include "core/io/module_writer.h"
#include "core/io/proto/hlo_proto.h"
#include "core/io/text/printer.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Text(absl::string_view proto) { return PrintModule(*Must(ReadHloProto(proto)).module); }

// A length-prefixed field.
std::string Field(int number, const std::string& value) {
  std::string out(1, static_cast<char>(number << 3 | 2));
  size_t size = value.size();
  for (; size >= 0x80; size >>= 7) out += static_cast<char>(size | 0x80);
  return out + static_cast<char>(size) + value;
}

// A text proto of one computation, whose root has the id 0.
std::string Module(absl::string_view instructions, absl::string_view more = "") {
  return absl::StrCat("name: \"m\" computations { name: \"e\" ", instructions, " } ", more);
}

std::string Instruction(absl::string_view name, absl::string_view opcode,
                        absl::string_view fields = "") {
  return absl::StrFormat(
      R"(instructions { name: "%s" opcode: "%s" shape { element_type: S32 } %s } )", name, opcode,
      fields);
}

TEST(ProtoTest, EveryKindOfAttributeSurvivesTheRoundTrip) {
  const std::string text = Must(ReadFile("tests/data/every_attribute.hlo"));
  const WrittenProto proto = WriteHloProto(*Parse(text));
  EXPECT_THAT(proto.losses, ElementsAre());
  EXPECT_EQ(Text(proto.bytes), text);
}

// XLA wrote this file, from the text beside it.
TEST(ProtoTest, ReadsWhatXlaWrites) {
  EXPECT_EQ(Text(Must(ReadFile("tests/data/every_attribute.xla.pb"))),
            Must(ReadFile("tests/data/every_attribute.hlo")));
}

TEST(ProtoTest, WritesTheTextFormat) {
  const std::string text = Must(ReadFile("tests/data/every_attribute.hlo"));
  const WrittenProto proto = WriteModule(*Parse(text), FormatOfName("m.pbtxt"));
  EXPECT_THAT(proto.losses, ElementsAre());
  EXPECT_THAT(proto.bytes, testing::StartsWith("name: "));
  EXPECT_EQ(Text(proto.bytes), text);
}

// A field with a number that no message has.
std::string FutureField(const std::string& value) { return "\xC2" + Field(7, value); }

std::string WithFutureFields() {
  const std::string shape = "\x10\x04" + Field(5, FutureField("of the layout"));
  const std::string instruction = Field(1, "x") + Field(2, "parameter") + Field(3, shape) +
                                  Field(7, FutureField("of the metadata")) +
                                  FutureField("of the instruction");
  const std::string computation =
      Field(1, "e") + Field(2, instruction) + FutureField("of the computation");
  return Field(1, "m") + Field(3, computation) + FutureField("of the module");
}

TEST(ProtoTest, KeepsUnknownFieldsAtEveryLevel) {
  std::string bytes = WithFutureFields();
  for (int trip = 0; trip < 2; ++trip) {
    const auto module = Must(ReadHloProto(bytes)).module->Clone();
    EXPECT_THAT(WriteModule(*module, ModuleFormat::kText).losses,
                ElementsAre(testing::EndsWith(
                    "field 936 of HloComputationProto, field 936 of HloInstructionProto, field 936 "
                    "of HloModuleProto, field 936 of LayoutProto, field 936 of OpMetadata")));
    EXPECT_EQ(WriteHloTextProto(*module).losses, ProtoFieldsLostInText(*module));
    const WrittenProto written = WriteHloProto(*module);
    EXPECT_THAT(written.losses, ElementsAre());
    bytes = written.bytes;
  }
  for (const char* place : {"layout", "metadata", "instruction", "computation", "module"}) {
    EXPECT_THAT(bytes, HasSubstr(FutureField(absl::StrCat("of the ", place))));
  }
}

TEST(ProtoTest, FieldsOutliveAnEditOfTheTextUnlessTheirInstructionChanges) {
  const auto edited = Parse("ENTRY e { x = f32[2] parameter(0) }");
  CopyProtoFields(*Must(ReadHloProto(WithFutureFields())).module, *edited);
  const WrittenProto written = WriteHloProto(*edited);
  EXPECT_THAT(written.bytes, HasSubstr("of the computation"));
  EXPECT_THAT(written.bytes, testing::Not(HasSubstr("of the layout")));
  EXPECT_THAT(written.losses, ElementsAre(HasSubstr("field 936 of LayoutProto")));
  EXPECT_TRUE(written.is_whole);
}

TEST(ProtoTest, KeepsFieldsThatTextHasNoPlaceFor) {
  const std::string proto =
      Module(Instruction("x", "future-op",
                         "dimensions: 77 metadata { size_of_generated_code_in_bytes: 5 }"),
             "use_auto_spmd_partitioning: true cross_program_prefetches { offset: 3 } invented: 1 "
             "device_assignment { replica_count: 1 computation_count: 1 "
             "computation_devices { replica_device_ids: 6 } }");
  const auto module = Must(ReadHloProto(proto)).module;
  EXPECT_THAT(PrintModule(*module), testing::Not(HasSubstr("proto")));
  const WrittenProto binary = WriteHloProto(*module);
  EXPECT_THAT(binary.losses, ElementsAre(testing::EndsWith("are not written: invented")));
  const std::string text = WriteHloTextProto(*Must(ReadHloProto(binary.bytes)).module).bytes;
  for (const char* field : {"dimensions: 77", "code_in_bytes: 5", "partitioning: true", "offset: 3",
                            "replica_device_ids: 6"}) {
    EXPECT_THAT(text, HasSubstr(field));
  }
}

TEST(ProtoTest, SaysThatOnlyTheModuleOfALargerMessageIsWritten) {
  const std::string module = WriteHloProto(*Parse("x = f32[] parameter(0)")).bytes;
  const auto losses = [](const std::string& proto) {
    return WriteHloProto(*Must(ReadHloProto(proto)).module).losses;
  };
  EXPECT_THAT(losses(Field(1, module)), ElementsAre());
  EXPECT_THAT(losses(Field(1, module) + Field(3, Field(1, ""))),
              ElementsAre(HasSubstr("beside the module")));
}

TEST(ProtoTest, ATopKIsUnstableUnlessItSaysSoOrMayBeFromAnOlderXla) {
  const auto is_unstable = [](const std::string& instructions) {
    return absl::StrContains(Text(Module(instructions)), "is_stable=false");
  };
  EXPECT_TRUE(is_unstable(Instruction("t", "topk")));
  EXPECT_FALSE(is_unstable(Instruction("t", "topk", "is_stable: true")));
  const std::string by_xla = Instruction("t", "topk", "statistics_viz {}");
  EXPECT_FALSE(is_unstable(by_xla));
  EXPECT_TRUE(
      is_unstable(by_xla + Instruction("u", "topk", "id: 1 is_stable: true statistics_viz {}")));
}

TEST(ProtoTest, EveryStringIsWrittenAsUtf8AndBytesAreLeftAlone) {
  const WrittenProto written = WriteHloProto(*Parse(R"(ENTRY e {
    c = f32[] custom-call(), custom_call_target="a\351", backend_config="b\351", metadata={scheduling_name="c\351"}, sharding={replicated metadata={op_name="d\351"}}
  })"));
  EXPECT_THAT(written.losses, ElementsAre(HasSubstr("3 strings")));
  for (const char* bytes : {"a\uFFFD", "b\351", "c\uFFFD", "d\uFFFD"}) {
    EXPECT_THAT(written.bytes, HasSubstr(bytes));
  }
}

TEST(ProtoTest, RandomModulesSurviveTheRoundTrip) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    const auto module = RandomModule(seed);
    for (const HloComputation* computation : module->computations()) {
      for (const HloInstruction* each : computation->instructions()) {
        // Constants come back with a layout.
        if (each->literal())
          module->Mutable(each).set_shape(each->shape().WithMissingLayoutsFilled());
      }
    }
    ASSERT_EQ(Text(WriteHloProto(*module).bytes), PrintModule(*module)) << "seed " << seed;
  }
}

TEST(ProtoTest, EveryFieldOfEveryOpcodeHasAPlace) {
  for (const OpcodeInfo& info : AllOpcodes()) {
    if (info.opcode == Opcode::kUnknown || info.opcode == Opcode::kDomain) continue;
    const auto module = Parse("f { c = s32[] constant(1) } e { c = s32[] constant(1) }");
    std::vector<MutableField> fields;
    const Attributes blank = Attributes::Blank(info.opcode, fields);
    const size_t callee_count = info.callees == Callees::kNone    ? 0
                                : info.callees <= Callees::kCalls ? 1
                                                                  : 2;
    module->SetRoot(module->AddInstruction(
        module->entry(), {.name = "op",
                          .opcode = info.opcode,
                          .attributes = blank,
                          .callees = Computations(callee_count, module->computations()[0])}));
    const ProtoContents read = Must(ReadHloProto(WriteHloProto(*module).bytes));
    EXPECT_TRUE(read.module->entry()->root()->attributes() == blank) << info.spelling;
  }
}

TEST(ProtoTest, SaysWhatHasNoPlaceAndMakesNamesUnique) {
  const WrittenProto proto = WriteHloProto(*Parse(R"(HloModule m, num_partitions=9999999999
    f { x = s32[] constant(1), statistics={oops} }
    e { x = s32[] call(), to_apply=f, hint=1 })"));
  EXPECT_THAT(proto.losses, ElementsAre(HasSubstr("num_partitions"), HasSubstr("only in part"),
                                        HasSubstr("unknown attribute hint of %x")));
  EXPECT_THAT(Text(proto.bytes), HasSubstr("ROOT %x.1 = s32[] call(), to_apply=%f\n"));
}

TEST(ProtoTest, KeepsTheCountsOfDevices) {
  const WrittenProto proto = WriteHloProto(
      *Parse("HloModule m, replica_count=4, num_partitions=2 e { x = s32[] parameter(0) }"));
  EXPECT_THAT(proto.losses, ElementsAre());
  EXPECT_THAT(Text(proto.bytes), HasSubstr("replica_count=4, num_partitions=2"));
  const std::string alone = WriteHloProto(*Parse("x = s32[] parameter(0)")).bytes;
  EXPECT_THAT(Text(alone + Field(15, "\x08\x03\x10\x05")),
              HasSubstr("replica_count=3, num_partitions=5"));
}

TEST(ProtoTest, FindsTheModuleInEachContainer) {
  const std::string module = WriteHloProto(*Parse("x = s32[] parameter(0)")).bytes;
  const std::string seven = Field(1, "\x10\x04") + Field(4, "\x07");  // s32[] 7
  const std::string holder = Field(1, module);
  EXPECT_EQ(Text(holder + Field(3, "\x08\x01")), Text(module));
  EXPECT_EQ(Text(holder + Field(2, Field(1, "no literal"))), Text(module));
  for (const std::string& snapshot :
       {Field(1, holder) + Field(2, seven), holder + Field(2, Field(1, seven))}) {
    const ProtoContents read = Must(ReadHloProto(snapshot));
    ASSERT_EQ(read.arguments.size(), 1);
    EXPECT_EQ(PrintLiteral(read.arguments[0]), "7");
  }
}

TEST(ProtoTest, ReadsTheResultOfASnapshotUnlessArgumentsWereDonated) {
  const std::string module = WriteHloProto(*Parse("x = s32[] parameter(0)")).bytes;
  const std::string seven = Field(1, "\x10\x04") + Field(4, "\x07");
  const std::string snapshot = Field(1, Field(1, module)) + Field(2, seven);
  EXPECT_EQ(Must(ReadHloProto(snapshot + Field(3, seven))).result,
            Literal::IntegerScalar(ElementType::kS32, 7));
  const std::string empty_tuple = Field(1, "\x10\x0D");
  EXPECT_EQ(Must(ReadHloProto(snapshot + Field(3, empty_tuple))).result, std::nullopt);
}

TEST(ProtoTest, ReadsArgumentsInTheRawForm) {
  const auto raw = [](const std::string& shape, const std::string& elements) {
    return static_cast<char>(shape.size()) + std::string(7, '\0') + shape + elements;
  };
  const std::string module = WriteHloProto(*Parse("x = s32[] parameter(0)")).bytes;
  const std::string header =
      Field(1, Field(1, module) + Field(2, Field(2, "") + Field(2, ""))).substr(1);
  const std::string by_columns = Field(5, Field(1, std::string("\0\1", 2)));
  const std::string arguments =
      raw("\x10\x06" + Field(3, "\x02\x02") + by_columns, "\x01\x03\x02\x04") +
      raw("\x10\x01" + Field(3, "\x03"), "\x05");
  const ProtoContents read = Must(ReadHloProto(header + arguments));
  ASSERT_EQ(read.arguments.size(), 2);
  EXPECT_THAT(read.arguments[0].data<uint8_t>(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(read.arguments[1].data<uint8_t>(), ElementsAre(1, 0, 1));
  for (size_t size = 1; size < arguments.size(); ++size) {
    EXPECT_THAT(Must(ReadHloProto(header + arguments.substr(0, size))).warnings,
                ElementsAre(HasSubstr("ends in the middle")));
  }
}

TEST(ProtoTest, TellsTextProtosFromHloText) {
  const std::string module = Module(Instruction("x", "parameter", "from_the_future { a: 1 }"));
  for (const std::string& text : {module, "# A comment\nhlo_module {" + module + "}",
                                  "hlo: { hlo_module {" + module + "} }"}) {
    EXPECT_THAT(Text(text), HasSubstr("ROOT %x = s32[] parameter(0)"));
  }
  EXPECT_FALSE(IsHloProto("hlo { name = s32[] constant(1) }"));
  EXPECT_FALSE(IsHloProto("\nHloModule m"));
  EXPECT_THAT(ReadHloProto("name: \"m\"\ncomputations { id: x }"), FailsWith("line 2, column 20"));
}

TEST(ProtoTest, FindsDataThatHasMoved) {
  EXPECT_THAT(Text(Module(Instruction("x", "parameter", "backend_config_payload { id: 0 }"),
                          "payloads: \"abc\"")),
              HasSubstr("backend_config=\"abc\""));
  EXPECT_THAT(Text(Module(Instruction("3 x", "less-than"))),
              HasSubstr("%_3_x = s32[] compare(), direction=LT"));
  EXPECT_THAT(
      Text(Module(Instruction("x", "all-to-all", R"(all_reduce_id: 4 collective_device_list {
      iota_replica_group_list { num_replica_groups: 2 num_devices_per_group: 2 iota_reshape_dims: 4 } })"))),
      HasSubstr("channel_id=4, replica_groups=[2,2]<=[4]"));
}

TEST(ProtoTest, FollowsTheScheduleAndNotTheList) {
  const std::string instructions =
      Instruction("a", "constant", "id: 1") + Instruction("b", "constant");
  const ProtoContents read = Must(ReadHloProto(
      Module(instructions, "schedule { sequences { key: 0 value { instruction_ids: [0, 1] } } }")));
  EXPECT_EQ(read.module->entry()->instructions().front()->name(), "b");
  EXPECT_TRUE(read.module->header().is_scheduled);
}

TEST(ProtoTest, RefusesWhatCannotBeAModule) {
  const std::pair<std::string, const char*> kCases[] = {
      {Instruction("x", "negate", "operand_ids: 0"),
       "in %x: it depends on the id 0, which is missing or in a cycle"},
      {Instruction("x", "call", "called_computation_ids: 0"), "missing or in a cycle"},
      {Instruction("x", "while"), "calls 0 computations, not 2"},
      {Instruction("x", "iota") + Instruction("y", "iota"), "two instructions have the id 0"},
      {Instruction("x", "iota", "id: 1"), "no instruction has the root's id"},
      {Instruction("x", "compare", "comparison_direction: \"UP\""), "direction has a value"},
      {Instruction("x", "constant",
                   "literal { shape { element_type: F32 dimensions: 1000000000000 } }"),
       "needs 4000000000000 bytes, but has 0"},
      {Instruction("x", "constant", "literal { shape { element_type: F32 } f32s: 1 }"),
       "its literal is f32[]"},
      {"instructions { shape { element_type: F32 dimensions: -3 } }", "negative size"},
  };
  for (const auto& [instructions, cause] : kCases)
    EXPECT_THAT(ReadHloProto(Module(instructions)), FailsWith(cause));
}

TEST(ProtoTest, SurvivesDamage) {
  const std::string whole = Must(ReadFile("tests/data/every_attribute.xla.pb"));
  EXPECT_THAT(ReadHloProto(whole.substr(0, whole.size() / 2)), FailsWith("truncated or damaged"));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 600; ++round) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    const auto read = ReadHloProto(bytes);
    refused += !read.ok();
    if (!read.ok()) continue;
    Problems(*read->module);
    EXPECT_THAT(Text(WriteHloProto(*read->module).bytes), HasSubstr("ENTRY")) << "round " << round;
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace hloscope
