// `cliffless bench powmod` and its kin: its flags, its data, and that its check can fail.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "bench/openssl_peer.hpp"
#include "command.hpp"

namespace cliffless::bench {
namespace {

using nlohmann::json;
using testing::IsSubstring;

using ModularBench = Command;

TEST_F(ModularBench, RunsEveryCombination) {
  ASSERT_EQ(run("bench powmod --bits 1,65,512 --batch 1,300 --shared base,Modulus "
                "--sample-seconds 0.001 --json r.json --csv r.csv"),
            0)
      << read("out") << read("err");
  const json results = json::parse(read("r.json"))["results"];
  ASSERT_EQ(results.size(), 6U);
  for (const json& result : results) {
    EXPECT_EQ(result["op"], "powmod");
    EXPECT_EQ(result["ok"], true);
    EXPECT_EQ(result["shared"], "modulus,base");
    EXPECT_EQ(result["exponent-bits"], result["bits"]);
    EXPECT_GT(result["seconds"], 0);
    EXPECT_EQ(result["seconds_with_transfers"], result["seconds"]);
    EXPECT_GT(result["floor_seconds"], 2e-6);
    EXPECT_EQ(result["peer"]["name"], "OpenSSL");
    EXPECT_GT(result["peer"]["seconds"], 0);
  }
  EXPECT_EQ(results.back()["bits"], 512);
  EXPECT_EQ(results.back()["batch"], 300);
  EXPECT_PRED_FORMAT2(IsSubstring, "speed-up over OpenSSL", read("out"));
  EXPECT_PRED_FORMAT2(IsSubstring, "/s ", read("out"));
  EXPECT_PRED_FORMAT2(IsSubstring, ",seconds_with_transfers,", read("r.csv"));
}

TEST_F(ModularBench, HasEveryOperation) {
  for (const std::string flags :
       {"mulmod", "addmod --even", "invmod --shared modulus", "invmod --even",
        "prodmod --terms 1,70", "prodmod --terms 9 --exponent-bits 32 --shared base,modulus",
        "is_probable_prime"}) {
    ASSERT_EQ(run("bench " + flags + " --bits 8,200 --batch 300 --sample-seconds 0.001 --json -"),
              0)
        << flags << read("err");
    const json results = json::parse(read("out"))["results"];
    ASSERT_GE(results.size(), 2U);
    for (const json& result : results) {
      EXPECT_TRUE(flags.starts_with(result["op"].get<std::string>()));
      EXPECT_EQ(result["ok"], true);
    }
  }
}

TEST_F(ModularBench, TakesSecretExponentsAndEvenModuli) {
  ASSERT_EQ(run("bench powmod --bits 200 --exponent-bits 17 --secret --even --shared exponent "
                "--sample-seconds 0.001 --json -"),
            0)
      << read("err");
  const json result = json::parse(read("out"))["results"].at(0);
  EXPECT_EQ(result["exponent-bits"], 17);
  EXPECT_EQ(result["secret"], true);
  EXPECT_EQ(result["even"], true);
  EXPECT_GT(result["batch"], 1);
}

TEST_F(ModularBench, RefusesBeforeItRuns) {
  expect_refusal("bench powmod --bits 8193", 2, "--bits: 8193 is past the limit of 8192 bits");
  expect_refusal("bench powmod --bits 0", 2, "--bits: '0'");
  expect_refusal("bench powmod --bits 1 --even", 2, "the least is 2");
  expect_refusal("bench powmod --exponent-bits 16385", 2, "limit of 16384 bits");
  expect_refusal("bench powmod --shared key", 2, "--shared: 'key' is none of modulus");
  expect_refusal("bench powmod --batch 1e15", 1, "does not fit in memory");
}

TEST(ModularData, HasTheLengthsAndParityAskedFor) {
  for (const bool even : {false, true}) {
    const ModularData data({.bits = 65, .exponent_bits = 32, .batch = 50, .even = even});
    for (int index = 0; index < 50; ++index) {
      EXPECT_EQ(numbers::BigNumber(data.at(data.modulus, index)).bits(), 65);
      EXPECT_EQ(numbers::BigNumber(data.at(data.exponent, index)).bits(), 32);
      EXPECT_LT(numbers::BigNumber(data.at(data.base, index)).bits(), 65);
      EXPECT_EQ(data.at(data.modulus, index)[0] % 2 == 0, even);
    }
  }
}

TEST(PowmodCheck, FindsWrongSamplesAndAnyUnwrittenResult) {
  const ModularCase x{.bits = 64, .exponent_bits = 64, .batch = 1000};
  ModularData data(x);
  const OpensslPeer peer(x, data, 2);
  std::uint32_t* block = data.block.data();
  powmod(Context::cpu(), data.base.view(block), data.exponent.view(block), data.modulus.view(block),
         data.result.view(block));
  ASSERT_TRUE(peer.agrees());

  int slips_found = 0;
  for (std::int64_t index = 0; index < x.batch; ++index) {
    std::uint32_t* result = block + data.result.item(index);
    const std::array right = {result[0], result[1]};
    result[0] ^= 1;
    slips_found += peer.agrees() ? 0 : 1;
    result[0] = result[1] = ~0U;
    ASSERT_FALSE(peer.agrees()) << index;
    std::ranges::copy(right, result);
  }
  EXPECT_GE(slips_found, 256);
}

TEST(ModularCases, FillALargeGpuForTenthsOfASecond) {
  DeviceInfo gpu{};
  gpu.architecture = 90;
  gpu.processors = 132;
  for (const std::int64_t bits : {1024, 2048, 3072, 4096}) {
    ModularCase x{.bits = bits, .exponent_bits = bits};
    x.batch = usual_batch(x, gpu, 512e6);
    EXPECT_NEAR(x.multiply_adds() / 7e12, 0.2, 0.1) << bits;
  }
  ModularCase cheap{.bits = 8192, .exponent_bits = 17};
  cheap.batch = usual_batch(cheap, gpu, 512e6);
  EXPECT_LE(cheap.bytes(), 512e6);
}

}  // namespace
}  // namespace cliffless::bench
