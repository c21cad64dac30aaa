package io.arc4j.bench;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** Runs the benchmarks with the GC profiler, and prints the ratios. Takes JMH's own options. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws CommandLineOptionException, RunnerException {
    var options =
        new OptionsBuilder()
            .parent(new CommandLineOptions(args))
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true)
            .build();
    Map<String, Score> scores = new HashMap<>();
    for (RunResult run : new Runner(options).run()) {
      String name = run.getParams().getBenchmark().replace(Main.class.getPackageName() + ".", "");
      for (String parameter : run.getParams().getParamsKeys()) {
        name += ":" + run.getParams().getParam(parameter);
      }
      Result<?> time = run.getPrimaryResult();
      Result<?> bytes = requireNonNull(run.getSecondaryResults().get("gc.alloc.rate.norm"));
      scores.put(name, new Score(time.getScore(), time.getScoreError(), bytes.getScore()));
    }
    System.out.println();
    System.out.print(Report.render(scores));
  }
}
