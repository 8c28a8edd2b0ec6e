#include <cmath>
#include <random>
#include <string>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include "core/ir/library/library_call.h"
#include "tests/eval/library/calls.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

Literal Array(absl::string_view shape, absl::Span<const double> values) {
  return Literal::FromDoubles(ShapeOf(shape), values);
}

std::string Gemm(absl::string_view fields) {
  return absl::StrCat(R"(backend_config={"gemm_backend_config":{"dot_dimension_numbers":)",
                      R"({"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["0"]},)",
                      fields, "}}");
}

const Literal& Left() {
  static const Literal kLeft = Array("f32[2,2]", {1, 2, 3, -4});
  return kLeft;
}
Literal Identity() { return Array("f32[2,2]", {1, 0, 0, 1}); }

TEST(CublasTest, ScalesTheProductAloneAndAddsTheBiasAlongTheMinorDimension) {
  const std::vector<Literal> operands = {Left(), Identity(), Array("f32[2,2]", {1, 1, 1, 1}),
                                         Array("f32[2]", {10, 0})};
  const std::string config = Gemm(R"("alpha_real":2,"beta":3,"epilogue":"BIAS_RELU")");
  const auto result = [&](absl::string_view shape) {
    return Flat(Results(Call(shape, "__cublas$lt$matmul", config), operands)[0]);
  };
  EXPECT_EQ(result("(f32[2,2]{1,0}, s8[4])"), "15 7 19 0");
  EXPECT_EQ(result("f32[2,2]{0,1}"), "15 17 9 0");
}

TEST(CublasTest, GivesTheArgumentOfGeluAsWell) {
  const auto results = Results(Call("(f32[2,2], f32[2,2], s8[4])", "__cublas$lt$matmul",
                                    Gemm(R"("alpha_real":1,"epilogue":"GELU_AUX")")),
                               {Left(), Identity()});
  ExpectNear(results[0], Array("f32[2,2]", {0.841192, 1.954598, 2.996363, -0.00007025}), 1e-6);
  EXPECT_EQ(Flat(results[1]), "1 2 3 -4");
}

TEST(CublasTest, ReadsOldConfigsAndLetsOneOperandServeEveryBatch) {
  const std::string config =
      R"(backend_config="{\"alpha_real\":1,\"dot_dimension_numbers\":{\"lhs_contracting_dimensions\":[\"2\"],)"
      R"(\"rhs_contracting_dimensions\":[\"0\"],\"lhs_batch_dimensions\":[\"0\"]}}")";
  EXPECT_EQ(Flat(Results(Call("f32[2,1,2]", "__cublas$gemm", config),
                         {Array("f32[2,1,2]", {1, 0, 0, 2}), Left()})[0]),
            "1 2 6 -8");
}

TEST(CublasTest, ScalesAndSaturatesEightBitFloats) {
  const Literal a = Array("f8e4m3fn[2,2]", {1, 2, 3, -4});
  const Literal b = Array("f8e5m2[2,2]", {1, 0, 0, 1});
  const auto scale = [](double value) { return Literal::Scalar(ElementType::kF32, value); };
  const std::string call = Call("(f8e4m3fn[2,2], f32[], s8[4])", "__cublas$lt$matmul$f8",
                                Gemm(R"("alpha_real":1,"damax_output":true)"));
  for (const auto& operands : {std::vector{a, b, scale(2), scale(4), scale(16)},
                               std::vector{a, b, scale(2), scale(4), scale(1), scale(16)}}) {
    const auto results = Results(call, operands);
    ExpectNear(results[0], Array("f32[2,2]", {128, 256, 384, -448}));
    EXPECT_EQ(Flat(results[1]), "32");
  }
}

TEST(LibraryCallTest, SaysWhatItDoesAndCountsItsFlops) {
  const auto module = ModuleOf(absl::StrCat(
      "a = f32[4,8] parameter(0) b = f32[8,2] parameter(1) c = f32[2] parameter(2)\n"
      "ROOT r = f32[4,2] custom-call(a, b, c), custom_call_target=\"__cublas$lt$matmul\", ",
      Gemm(R"("alpha_real":1,"epilogue":"BIAS_RELU")")));
  const LibraryCall call = Must(ReadLibraryCall(*module->entry()->root()));
  EXPECT_EQ(call.summary, "matmul + bias + ReLU");
  EXPECT_EQ(call.operations, 2 * 4 * 8 * 2 + 2 * 8);
  EXPECT_THAT(call.settings, ::testing::Contains(KeyValue{"epilogue", "BIAS_RELU"}));
}

TEST(LibraryCallTest, RefusesByNameWhatItDoesNotUnderstand) {
  const auto refusal = [](absl::string_view target, absl::string_view rest) {
    return ResultOf(absl::StrCat("a = f32[2,2] parameter(0) ROOT r = f32[2,2] custom-call(a, a), ",
                                 "custom_call_target=\"", target, "\", ", rest));
  };
  EXPECT_THAT(refusal("__cublas$lt$matmul", Gemm(R"("epilogue":"DGELU")")),
              HasSubstr("\"__cublas$lt$matmul\" has epilogue DGELU, which is not understood"));
  EXPECT_THAT(refusal("__cublas$lt$matmul", Gemm(R"("alpha_real":1,"epilogue":"BIAS")")),
              HasSubstr("has 2 operands, but matmul + bias takes 3"));
  EXPECT_THAT(refusal("__cublas$gemm", "backend_config=\"nonsense\""), HasSubstr("cannot be read"));
  EXPECT_THAT(refusal("__cudnn$fmhaSoftmax", R"(backend_config={"mask_type":"ALIBI"})"),
              HasSubstr("mask_type ALIBI"));
  EXPECT_THAT(refusal("__cudnn$fmhaSoftmaxDropout", "backend_config={}"),
              HasSubstr("\"__cudnn$fmhaSoftmaxDropout\" is not in the module"));
  EXPECT_THAT(refusal("__onednn$matmul",
                      R"(backend_config={"optimization_config":{"weights_prepacked":true}})"),
              HasSubstr("weights_prepacked"));
}

TEST(LibraryCallTest, SurvivesAnyShapesUnderAnyTarget) {
  const std::vector<std::string> shapes = {"f32[]",      "f32[0,2]",     "f32[2,2]", "s32[2]",
                                           "c64[2,1,2]", "f32[1,2,2,2]", "u32[2]",   "pred[2,2]"};
  std::mt19937 random(1);
  int evaluated = 0;
  for (const char* target : {"__cublas$lt$matmul",
                             "__cublas$lt$matmul$f8",
                             "__cublas$triangularSolve",
                             "__cudnn$convBiasActivationForward",
                             "__cudnn$convBackwardInput",
                             "__cudnn$convBackwardFilter",
                             "__cudnn$norm",
                             "__cudnn$fmhaSoftmax",
                             "__cudnn$fmhaSoftmaxBackward",
                             "__onednn$matmul",
                             "__onednn$convolution",
                             "__onednn$softmax",
                             "__onednn$layernorm",
                             "PartialReduce",
                             "__cub$DeviceRadixSort",
                             "cu_threefry2x32_ffi",
                             "cu_lu_pivots_to_permutation",
                             "cusolver_potrf_ffi",
                             "cusolver_getrf_ffi",
                             "cusolver_geqrf_ffi",
                             "cusolver_orgqr_ffi",
                             "cusolver_syevd_ffi",
                             "cusolver_gesvd_ffi",
                             "cusolver_geev_ffi",
                             "cusparse_gtsv2_ffi",
                             "__gpu$TopK"}) {
    for (int trial = 0; trial < 40; ++trial) {
      const std::string common = shapes[random() % shapes.size()];
      const auto shape = [&] { return random() % 4 ? common : shapes[random() % shapes.size()]; };
      std::string body;
      std::vector<std::string> names;
      for (int i = random() % 7; i > 0; --i) {
        names.push_back(absl::StrCat("p", i));
        absl::StrAppend(&body, names.back(), " = ", shape(), " parameter(", names.size() - 1,
                        ")\n");
      }
      const std::string result =
          random() % 2 ? shape() : absl::StrCat("(", shape(), ", ", shape(), ")");
      const std::string answer = ResultOf(absl::StrCat(
          body, "ROOT r = ", result, " custom-call(", absl::StrJoin(names, ","),
          "), window={size=2x2}, dim_labels=b01f_01io->b01f, custom_call_target=\"", target, "\""));
      EXPECT_TRUE(!absl::StartsWith(answer, "cannot") || absl::StrContains(answer, target))
          << answer;
      evaluated += !absl::StartsWith(answer, "cannot");
    }
  }
  EXPECT_GT(evaluated, 5);
}

TEST(LibraryCallTest, NeverAllocatesScratchThatIsOnlyPassedOn) {
  const std::string callees = absl::StrCat(
      "product { a = f32[2,2] parameter(0) ROOT r = (f32[2,2], s8[1000000000]) custom-call(a, a), "
      "custom_call_target=\"__cublas$gemm\", ",
      Gemm(R"("alpha_real":1)"), "}");
  const std::string start = R"(a = f32[2,2] constant({{1, 2}, {3, 4}})
      f = (f32[2,2], s8[1000000000]) fusion(a), kind=kCustom, calls=product
      scratch = s8[1000000000] get-tuple-element(f), index=1 )";
  const EvalOptions small = {.max_live_bytes = 1000};
  EXPECT_EQ(ResultOf(start + "ROOT d = f32[2,2] get-tuple-element(f), index=0", callees, small),
            "7 10 15 22");
  EXPECT_THAT(ResultOf(start + "ROOT s = s8[2] slice(scratch), slice={[0:2]}", callees, small),
              HasSubstr("over the limit"));
  EXPECT_EQ(ResultOf(absl::StrReplaceAll(start + "ROOT s = s8[2] slice(scratch), slice={[3:5]}",
                                         {{"1000000000", "9"}}),
                     absl::StrReplaceAll(callees, {{"1000000000", "9"}})),
            "0 0");
}

// <y, conv(x, w)> is linear in x and in w, and the two gradients are its coefficients.
TEST(CudnnTest, GradientsAreTheAdjointsOfTheForwardConvolution) {
  struct Case {
    const char *x, *w, *y, *attributes;
  };
  for (const Case& c : {
           Case{"f64[2,8,3]", "f64[3,3,4]", "f64[2,3,4]",
                "window={size=3 stride=2}, dim_labels=b0f_0io->b0f"},
           Case{"f64[2,4,9]", "f64[6,2,3]", "f64[3,2,6]",
                "window={size=3 stride=3 pad=2_1 rhs_dilate=2}, dim_labels=bf0_oi0->0bf, "
                "feature_group_count=2"},
           Case{"f64[1,5,4,2]", "f64[2,3,2,1]", "f64[1,3,4,1]",
                "window={size=2x3 pad=-1_0x1_1 rhs_reversal=1x0}, dim_labels=b01f_01io->b01f"},
       }) {
    SCOPED_TRACE(c.attributes);
    const Literal x = Noise(c.x, 1), w = Noise(c.w, 2), dy = Noise(c.y, 3);
    const auto run = [&](const char* shape, const char* kind, const Literal& a, const Literal& b) {
      return Results(Call(absl::StrCat("(", shape, ", u8[0])"), absl::StrCat("__cudnn$conv", kind),
                          c.attributes),
                     {a, b})[0];
    };
    const Literal y = run(c.y, "Forward", x, w);
    ExpectNear(y, Results(absl::StrCat(c.y, " convolution($), ", c.attributes), {x, w})[0]);
    EXPECT_NEAR(Inner(run(c.x, "BackwardInput", dy, w), x), Inner(y, dy), 1e-12);
    EXPECT_NEAR(Inner(run(c.w, "BackwardFilter", x, dy), w), Inner(y, dy), 1e-12);
  }
}

TEST(CudnnTest, ScalesAddsActivatesAndSaturates) {
  const auto result = [](absl::string_view type, absl::string_view mode, double bias) {
    const auto array = [&](absl::string_view sizes, absl::Span<const double> values) {
      return Array(absl::StrCat(type, sizes), values);
    };
    return Flat(Results(
        Call(
            absl::StrCat("(", type, "[1,2,1], u8[0])"), "__cudnn$convBiasActivationForward",
            absl::Substitute(
                R"(window={size=1}, dim_labels=b0f_0io->b0f, backend_config={"activation_mode":"$0",)"
                R"("conv_result_scale":2,"side_input_scale":3,"leakyrelu_alpha":0.5})",
                mode)),
        {array("[1,2,1]", {1, -2}), array("[1,1,1]", {4}), Array("f32[1]", {bias}),
         array("[1,2,1]", {1, 1})})[0]);
  };
  EXPECT_EQ(result("f32", "kNone", 1), "12 -12");
  EXPECT_EQ(result("f32", "2", 1), "12 0");
  EXPECT_EQ(result("f32", "kRelu6", 1), "6 0");
  EXPECT_EQ(result("bf16", "kLeakyRelu", 1), "12 -6");
  EXPECT_EQ(result("s8", "kNone", 120), "127 107");
}

// How <f(operands), weights> changes along `direction` in one operand.
double Slope(absl::string_view forward, std::vector<Literal> operands, size_t which,
             const Literal& direction, const Literal& weights) {
  constexpr double kStep = 1e-6;
  const auto moved = [&](double by) {
    for (int64_t i = 0; i < direction.element_count(); ++i) {
      operands[which].SetDouble(i, operands[which].GetDouble(i) + by * direction.GetDouble(i));
    }
    return Inner(Results(forward, operands)[0], weights);
  };
  const double above = moved(kStep);
  return (above - moved(-2 * kStep)) / (2 * kStep);
}

TEST(CudnnTest, NormalisesRowsAndGivesTheGradients) {
  const std::string forward =
      Call("(f64[2,3,1,1], f64[2,1,1,1], f64[2,1,1,1], u8[0])", "__cudnn$norm",
           R"(backend_config={"kind":"LAYER_FWD_TRAIN","epsilon":3})");
  const std::vector<Literal> operands = {Array("f64[2,3,1,1]", {0, 0, 3, 1, 1, 1}),
                                         Array("f64[1,3,1,1]", {1, 2, 3}),
                                         Array("f64[1,3,1,1]", {0, 0, 1})};
  const auto made = Results(forward, operands);
  const double r = 1 / std::sqrt(5);
  ExpectNear(made[0], Array("f64[2,3,1,1]", {-r, -2 * r, 6 * r + 1, 0, 0, 1}));
  const Literal dy = Noise("f64[2,3,1,1]", 1);
  const auto gradients = Results(Call("(f64[2,3,1,1], f64[1,3,1,1], f64[1,3,1,1], u8[0])",
                                      "__cudnn$norm", R"(backend_config={"kind":"LAYER_BWD"})"),
                                 {operands[0], operands[1], dy, made[1], made[2]});
  for (size_t i = 0; i < 3; ++i) {
    const Literal direction = Noise(operands[i].shape().ToString(), 2);
    EXPECT_NEAR(Inner(gradients[i], direction), Slope(forward, operands, i, direction, dy), 1e-7);
  }
}

// As JAX writes it for arrays of [batch, position, head, feature].
std::string AttentionConfig(absl::string_view fields) {
  std::string config = R"(backend_config={"cudnn_fmha_backend_config":{)";
  for (const auto& [key, left, right, left_head] :
       {std::tuple("bmm1", 3, 3, 2), std::tuple("bmm2", 3, 1, 1),
        std::tuple("bmm1_grad_gemm1", 2, 1, 1), std::tuple("bmm1_grad_gemm2", 3, 1, 1),
        std::tuple("bmm2_grad_gemm1", 2, 1, 1), std::tuple("bmm2_grad_gemm2", 3, 3, 2)}) {
    absl::SubstituteAndAppend(
        &config,
        R"("$0_dot_dimension_numbers":{"lhs_contracting_dimensions":["$1"],"rhs_contracting_dimensions":["$2"],)"
        R"("lhs_batch_dimensions":["0","$3"],"rhs_batch_dimensions":["0","2"]},)",
        key, left, right, left_head);
  }
  return absl::StrCat(config, fields, "}}");
}

TEST(CudnnTest, AttendsToTheKeysThatTheMaskShows) {
  const Literal same = Array("f64[1,3,1,1]", {1, 1, 1});
  const auto result = [&](absl::string_view fields, std::vector<Literal> lengths = {}) {
    lengths.insert(lengths.begin(), {same, same, Array("f64[1,3,1,1]", {3, 5, 10})});
    return Results(Call("(f64[1,1,3,1], u8[0])", "__cudnn$fmhaSoftmax", AttentionConfig(fields)),
                   lengths)[0];
  };
  const auto rows = [](absl::Span<const double> values) { return Array("f64[1,1,3,1]", values); };
  ExpectNear(result(R"("fmha_scale":1)"), rows({6, 6, 6}));
  ExpectNear(result(R"("mask_type":"CAUSAL")"), rows({3, 4, 6}));
  ExpectNear(result(R"("mask_type":"CAUSAL","sliding_window_length":2)"), rows({3, 4, 7.5}));
  ExpectNear(result(R"("mask_type":"PADDING")", {Array("s32[1]", {2}), Array("s32[1]", {2})}),
             rows({4, 4, 0}));
}

TEST(CudnnTest, GivesTheGradientsOfAttentionWithSharedHeads) {
  const std::string config = AttentionConfig(R"("fmha_scale":0.7,"mask_type":"CAUSAL")");
  const std::string forward =
      Call("(f64[2,4,3,2], f64[2,4,3], u8[0])", "__cudnn$fmhaScaleBiasSoftmax", config);
  const std::vector<Literal> in = {Noise("f64[2,3,4,5]", 1), Noise("f64[2,3,2,5]", 2),
                                   Noise("f64[2,3,2,2]", 3), Noise("f64[1,4,3,3]", 4)};
  const auto swapped = [](const Literal& array) {
    const Dims& d = array.shape().dimensions();
    return Results(absl::Substitute("f64[$0,$1,$2,$3] transpose($$), dimensions={0,2,1,3}", d[0],
                                    d[2], d[1], d[3]),
                   {array})[0];
  };
  const auto made = Results(forward, in);
  const Literal d_output = Noise("f64[2,4,3,2]", 5);
  const auto gradients =
      Results(Call("(f64[2,4,3,5], f64[2,2,3,5], f64[2,2,3,2], f64[1,4,3,3], u8[0])",
                   "__cudnn$fmhaScaleBiasSoftmaxBackward", config),
              {in[0], in[1], in[2], made[1], swapped(d_output), in[3], swapped(made[0])});
  for (size_t i = 0; i < 4; ++i) {
    const Literal direction = Noise(in[i].shape().ToString(), 6);
    EXPECT_NEAR(Inner(i < 3 ? swapped(gradients[i]) : gradients[i], direction),
                Slope(forward, in, i, direction, d_output), 1e-7);
  }
}

TEST(OneDnnTest, AppliesFusedOpsInOrder) {
  EXPECT_EQ(
      Flat(Results(Call("f32[2,2]", "__onednn$matmul",
                        R"(backend_config={"onednn_matmul_config":{"transpose_a":true,"fusions":)"
                        R"({"ops":["BIAS","RELU","LINEAR","BINARY_ADD"],"alpha":[2]}}})"),
                   {Left(), Identity(), Array("f32[2]", {1, 0}), Identity()})[0]),
      "5 6 6 1");
  EXPECT_EQ(
      Flat(Results(
          Call(
              "f32[1,2,1]", "__onednn$convolution",
              R"(backend_config={"onednn_conv_config":{"input":{"data":{"feature_dim":"2","spatial_dims":["2"]}},)"
              R"("kernel":{"filter":{"input_feature_dim":"1","output_feature_dim":"2","spatial_dims":["1"]}},)"
              R"("output":{"data":{"feature_dim":"2","spatial_dims":["2"]}},)"
              R"("window":{"pad_left":["2"],"pad_right":["1"],"strides":["3"],"window_dilations":["2"]}}})"),
          {Array("f32[1,3,1]", {1, 2, 3}), Array("f32[2,1,1]", {10, 1})})[0]),
      "1 23");
  const Literal x = Array("f64[1,2]", {0, std::log(3)});
  ExpectNear(Results(Call("f64[1,2]", "__onednn$softmax"), {x})[0],
             Array("f64[1,2]", {0.25, 0.75}));
  ExpectNear(
      Results(Call("f64[1,2]", "__onednn$layernorm",
                   R"(backend_config={"epsilon_typecast":1077936128})"),  // 3.0f
              {Array("f64[1,2]", {0, 2}), Array("f64[2]", {2, 4}), Array("f64[2]", {0, 1})})[0],
      Array("f64[1,2]", {-1, 3}));
}

TEST(SelectionCallTest, SortsStablyAndDrawsThreefrysBits) {
  const auto sorted = Results(Call("(f32[4], s32[4], u8[99])", "xla.gpu.ext.cub_sort_pairs",
                                   "backend_config={descending = true, batch_size = 1 : i64}"),
                              {Array("f32[4]", {1, 5, 1, -2}), Array("s32[4]", {0, 1, 2, 3})});
  EXPECT_EQ(Flat(sorted[0]) + " | " + Flat(sorted[1]), "5 1 1 -2 | 1 0 2 3");
  EXPECT_EQ(ResultOf(R"(x = f32[4] constant({1, 5, 1, 7}) low = f32[] constant(-inf)
      ROOT r = (f32[2]) custom-call(x, low), custom_call_target="PartialReduce",
          called_computations={greater}, backend_config={"reduction_dim":0})",
                     "greater { a = f32[] parameter(0) b = f32[] parameter(1) "
                     "ROOT c = pred[] compare(a, b), direction=GT }"),
            "7 5");
  const Literal zero = Array("u32[1]", {0});
  const auto bits =
      Results(Call("(u32[1], u32[1])", "cu_threefry2x32_ffi"), {zero, zero, zero, zero});
  EXPECT_EQ(bits[0].GetBits(0), 0x6b200159);
  EXPECT_EQ(bits[1].GetBits(0), 0x99ba4efe);
}

TEST(MarkerTest, RunsThroughPlacementsAndBuffers) {
  EXPECT_EQ(ResultOf(R"(z = f32[3] custom-call(), custom_call_target="AllocateBuffer"
      h = f32[3] custom-call(z), custom_call_target="MoveToHost"
      p = b(f32[3]) custom-call(h), custom_call_target="Pin", output_to_operand_aliasing={{}: (0, {})}
      ROOT r = f32[3] custom-call(p), custom_call_target="Unpin", output_to_operand_aliasing={{}: (0, {})})"),
            "0 0 0");
}

}  // namespace
}  // namespace hloscope
