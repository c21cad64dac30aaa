package io.arc4j.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {
  private static final Score NETTY = score(10, 0.5, 0);

  private static Score score(double nanos, double error, double bytes) {
    return new Score(nanos, error, Map.of(Score.ALLOCATED, bytes));
  }

  @Test
  void theChartsBarsAreInProportionAndMarkAMiss() {
    assertThat(Chart.draw(Map.of("OneThread.netty", NETTY, "OneThread.use", score(15, 0, 0))))
        .contains(">1.50 missed<")
        .doesNotContain("Two threads");
  }

  @Test
  void aRowIsJudgedByItsRatioToThePeer() {
    String report =
        Report.render(
            Map.of(
                "OneThread.netty", NETTY,
                "OneThread.retain", score(10.5, 0.25, 0.001),
                "OneThread.use", score(11.5, 0.25, 0)));

    assertThat(report)
        .contains("| `retain`, `get`, `close` | 10.50 +/- 0.25 | 0 | 1.05 | 1.1, 0 B: met |")
        .contains("| `use` | 11.50 +/- 0.25 | 0 | 1.15 | 1.0, 0 B: **missed** |");
  }

  @Test
  void allocationMissesATargetOfNoBytes() {
    assertThat(Report.render(Map.of("OneThread.netty", NETTY, "OneThread.use", score(9, 0, 32))))
        .contains("| 32 | 0.90 | 1.0, 0 B: **missed** |");
  }

  @Test
  void thereIsNoRatioWithoutThePeer() {
    assertThat(Report.render(Map.of("OneThread.use", score(9, 0, 0)))).isEmpty();
  }

  @Test
  void aSizeIsTheDifferenceOfTwoAllocations() {
    String report =
        Report.render(
            Map.of(
                "Footprint.objectAndHandle", score(1, 0, 56),
                "Footprint.strongHandle", score(1, 0, 24)));

    assertThat(report).contains("| control block, one per object | 32 |").doesNotContain("side");
  }

  @Test
  void theSeasoningTakesThePathsThatItMeansTo() {
    assertThatNoException().isThrownBy(SlowPaths::runAll);
  }
}
