package io.arc4j.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;
import org.openjdk.jmh.util.SampleBuffer;

/** Adds the process's peak resident memory, and the pipeline's tail latency, to JMH's results. */
public final class PipelineProfiler implements InternalProfiler {
  static final String LATENCY = "latency.p99.9";
  static final String RESIDENT = "resident.peak";

  // Only the consumer writes it, and it has been joined by the end of an iteration.
  private static volatile SampleBuffer latencies = new SampleBuffer();

  static void record(long nanos) {
    latencies.add(nanos);
  }

  @Override
  public String getDescription() {
    return "Latency and resident memory of the pipeline";
  }

  @Override
  public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {}

  @Override
  public List<ScalarResult> afterIteration(
      BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
    SampleBuffer samples = latencies;
    latencies = new SampleBuffer();
    var resident = new ScalarResult(RESIDENT, peakMebibytes(), "MiB", AggregationPolicy.MAX);
    if (samples.count() == 0) {
      return List.of(resident);
    }
    double latency = samples.getStatistics(1e-3).getPercentile(99.9);
    return List.of(resident, new ScalarResult(LATENCY, latency, "us", AggregationPolicy.AVG));
  }

  private static double peakMebibytes() {
    try {
      String status = Files.readString(Path.of("/proc/self/status"));
      return Long.parseLong(status.replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1")) / 1024.0;
    } catch (IOException notLinux) {
      return Double.NaN;
    }
  }
}
