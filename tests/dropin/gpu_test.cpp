// The drop-in on a GPU, under real clients and against the real cuBLAS.
#include "cliffless/context.hpp"
#include "report.hpp"
#include "support/settings.hpp"
#include "tools/command.hpp"

namespace {

class DropInOnGpu : public Command {
 protected:
  void SetUp() override {
    Command::SetUp();
    if (cliffless::cuda_device_count() > 0) return;
    ASSERT_FALSE(cliffless::test::gpu_is_required()) << "there is no GPU";
    GTEST_SKIP() << "there is no GPU";
  }

  [[nodiscard]] bool hides_gpu() const override { return false; }

  bool python_has(const char* modules) {
    const bool has_them = shell(fmt::format("python3 -c 'import importlib.util as u, sys; "
                                            "sys.exit(not all(map(u.find_spec, sys.argv[1:])))' {}",
                                            modules)) == 0;
    EXPECT_TRUE(has_them || !cliffless::test::gpu_is_required())
        << "python3 lacks one of " << modules;
    return has_them;
  }
};

const std::string cublas = " libcublas.so." CLIFFLESS_CUBLAS_MAJOR;

TEST_F(DropInOnGpu, RandomCallsAgreeWithCublas) {
  // cuBLAS prints a line for each invalid call.
  const int status =
      run(R"(run --all-calls "$bin/dropin_differential")" + cublas + " 6000 8000000 >report 2>&1");
  shell("grep -E 'DIFFERS|failed at' report | head -n 300 | grep . || tail report");
  EXPECT_EQ(status, 0) << read("out");
  EXPECT_GT(served_calls(read("report")), 1200);
  expect_every_family_served(read("report"));
}

TEST_F(DropInOnGpu, RandomSolversAgreeWithTheVendors) {
  const int status = run(R"(run --all-calls "$bin/dropin_solvers" >report 2>&1)");
  shell("grep DIFFERS report | head -n 100 | grep . || tail report");
  EXPECT_EQ(status, 0) << read("out");
  for (const char* name : {"SgetrfB", "DgetrsB", "CgetriB", "ZmatinvB", "StrsmB", "DpotrfB",
                           "CpotrsB", "SsyevjB", "ZheevjB", "XsyevB"})
    EXPECT_TRUE(has_line(read("report"), std::string(name) + ".* cliffless "));
}

TEST_F(DropInOnGpu, TheSolvesOfFrameworksAreServedAndVerified) {
  if (!python_has("torch cupy jax")) GTEST_SKIP() << "python3 lacks PyTorch, CuPy or JAX";
  ASSERT_EQ(run(R"(run --all-calls --verify python3 "$bin/dropin_solves.py")"), 0) << read("err");
  for (const char* line : {
           "^cusolverDnSpotrfBatched .* batch 501 .* cliffless ",  // PyTorch
           "^cublasSgetrfBatched +f32 6x6 batch 501 .* cliffless ",
           "^magma_sgetrf_batched +f32 20x20 batch 501 .* cliffless ",
           "^magma_zpotrs_batched .* batch 501 .* cliffless ",
           "^cusolverDnXsyevBatched .* batch 501 .* cliffless ",
           "^cublasDgetriBatched .* batch 502 .* cliffless ",  // CuPy
           "^cusolverDnDsyevjBatched .* batch 502 .* cliffless ",
           "^cublasSgetrfBatched .* batch 503 .* cliffless ",  // JAX
           "^cusolverDnSpotrfBatched .* batch 503 .* cliffless ",
           "^cublasSgetrsBatched +f32 6x6 .* batch 501 +[0-9.]+e-0[6-9] ",
       })
    EXPECT_TRUE(has_line(read("err"), line));
}

TEST_F(DropInOnGpu, AClientThatLoadsByPathIsServedAndVerified) {
  ASSERT_EQ(run(R"(run --all-calls --verify "$bin/dropin_by_path")" + cublas), 0) << read("err");
  EXPECT_TRUE(has_line(read("err"), "served 2 of 3 "));
  EXPECT_TRUE(has_line(read("err"), "^cublasSgeam_64 .* device scalars +0 +[0-9.]+ (n|µ)s"));
  EXPECT_TRUE(
      has_line(read("err"), "^cublasGemmStridedBatchedEx_64 .* scalars +0 +[0-9.]+ (n|µ)s"));
}

struct Hazard {
  const char* name;
  std::vector<const char*> lines;  ///< of the report
};

class HazardOnGpu : public DropInOnGpu, public testing::WithParamInterface<Hazard> {};

TEST_P(HazardOnGpu, PassesAsItDoesWithPlainCublas) {
  const std::string client = std::string(R"(timeout 100 "$bin/dropin_hazards" )") + GetParam().name;
  ASSERT_EQ(shell(client), 0) << "with plain cuBLAS: " << read("err");
  ASSERT_EQ(run("run --all-calls " + client), 0) << read("err");
  for (const char* line : GetParam().lines) EXPECT_TRUE(has_line(read("err"), line));
}

constexpr const char* all_served = R"(served (\d+) of \1 )";

INSTANTIATE_TEST_SUITE_P(
    , HazardOnGpu,
    testing::Values(
        Hazard{"resets", {all_served}}, Hazard{"contexts", {all_served}},
        Hazard{"green_context", {all_served}}, Hazard{"capture_elsewhere", {all_served}},
        Hazard{"graphs", {all_served}}, Hazard{"many_graphs", {all_served}},
        Hazard{"full_at_first", {" 1 +cuBLAS .* too little free memory", " 1 +cliffless "}},
        Hazard{"full_later", {" 1 +cuBLAS +our library refused", "cliffless .* packed"}},
        Hazard{"hoarding", {all_served}}, Hazard{"shared_handle", {all_served}},
        Hazard{"threads", {all_served}}, Hazard{"lt_graphs", {all_served}},
        Hazard{"lt_threads", {all_served}}, Hazard{"fork_and_exit", {" cliffless "}}),
    [](const auto& instance) { return instance.param.name; });

TEST_F(DropInOnGpu, PyTorchAndCuPyAreServed) {
  if (!python_has("torch cupy")) GTEST_SKIP() << "python3 lacks PyTorch or CuPy";
  // A GEMV gains too little to be taken on a card that is not tuned.
  ASSERT_EQ(run(R"(run --all-calls env CLIFFLESS_KERNEL=gemv python3 "$bin/dropin_frameworks.py")"),
            0)
      << read("err");
  for (const char* line : {
           " f32 3x3x3 NN batch 5000 .* cliffless ",   // forward
           " bf16 3x3x3 TN batch 5000 .* cliffless ",  // backward
           " f64 3x1500000x3 .* cliffless ",
           " bf16 4101x4097x4099 NN .* cliffless .* packed",
           " bf16 4101x4097x4099 NN with beta .* cliffless ",
           "^cublasSgemv.* 777x3001 .* cliffless ",
           " 5x5x5 NN batch 4321 .* cliffless ",      // in a graph
           " 3x3x2000000 .* cliffless ",              // in a graph, with scratch memory
           " 4x4x4 NN batch 20000 .* cliffless ",     // on four streams
           " 16x16x8 .* batch 2048 .* cliffless ",    // attention
           " f64 3x3x3 NN batch 6000 .* cliffless ",  // CuPy
           " f32 6x6x2 NN batch 3500 .* cliffless ",
           "^cublasLtMatmul +f32 3x500000x5 TN bias .* cliffless ",
           "^cublasLtMatmul +bf16 3x500000x5 TN bias .* cliffless ",
           "^cublasLtMatmul +f32 3x500000x5 TN bias relu .* cliffless ",
           "^cublasLtMatmul +f32 3x500000x5 TN bias gelu .* cliffless ",
           "^cublasLtMatmul +f32 5x400000x3 TN bias .* cliffless ",  // in a graph
           " c64 4x4x4 NN batch 7000 .* cliffless ",
           " c128 4x4x4 (CN|NC) batch 7000 .* cliffless ",  // backward
           " c64 3x3x3 NN batch 6000 .* cliffless ",        // CuPy
           " c128 3x3x3 NN batch 6000 .* cliffless ",
       })
    EXPECT_TRUE(has_line(read("err"), line));
}

TEST_F(DropInOnGpu, JaxIsServed) {
  if (!python_has("jax")) GTEST_SKIP() << "python3 lacks JAX";
  ASSERT_EQ(run(R"(run --all-calls python3 "$bin/dropin_jax_layers.py")"), 0) << read("err");
  EXPECT_TRUE(has_line(read("err"), "^cublasLtMatmul +f32 .* bias.* cliffless +expected"));
  EXPECT_TRUE(has_line(read("err"), "^cublasLtMatmul +f32 .* batch 9000 .* cliffless +expected"));
}

}  // namespace
