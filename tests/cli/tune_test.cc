#include <gmock/gmock.h>

#include "cli/cli.h"

namespace codegen {
namespace {

TEST_F(Cli, TuneWritesARecordThatEmitAndCheckUse) {
  // A known size lets the division become a shift.
  Write("f.ir", R"(
    func f(x: i64[n], d: index, out y: i64[n]) { parallel i in 0..n { y[i] = x[i] / i64(d) / i64(d) } })");
  const std::string rest = " f.ir --target llvm --records r.jsonl";
  const std::string plain = Succeeds("emit" + rest);
  EXPECT_THAT(Succeeds("tune --size n=9999 --size d=4 --seconds 2" + rest),
              testing::HasSubstr("times as fast"));
  EXPECT_NE(Succeeds("emit" + rest), plain);
  Succeeds("check --size n=9999 --size d=4" + rest);
}

TEST_F(Cli, TuneNeedsEverySize) {
  Fails(1, "tune examples/sum.ir --target c", "needs a value for n");
}

}  // namespace
}  // namespace codegen
