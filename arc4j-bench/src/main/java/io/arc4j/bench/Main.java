package io.arc4j.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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

/**
 * Runs the benchmarks with the GC profiler, prints the ratios, and leaves them and a chart in the
 * working directory. Takes JMH's own options.
 */
public final class Main {
  private Main() {}

  public static void main(String[] args)
      throws CommandLineOptionException, IOException, RunnerException {
    var options =
        new OptionsBuilder()
            .parent(new CommandLineOptions(args))
            .addProfiler(GCProfiler.class)
            .addProfiler(PipelineProfiler.class)
            .shouldFailOnError(true)
            .build();
    Map<String, Score> scores = new HashMap<>();
    for (RunResult run : new Runner(options).run()) {
      String name = run.getParams().getBenchmark().replace(Main.class.getPackageName() + ".", "");
      for (String parameter : run.getParams().getParamsKeys()) {
        if (!parameter.equals(Seasoned.PARAMETER)) {
          name += ":" + run.getParams().getParam(parameter);
        }
      }
      Result<?> time = run.getPrimaryResult();
      Map<String, Double> profiled = new HashMap<>();
      run.getSecondaryResults().forEach((label, result) -> profiled.put(label, result.getScore()));
      scores.put(name, new Score(time.getScore(), time.getScoreError(), profiled));
    }
    System.out.println();
    System.out.print(Report.render(scores));
    Files.writeString(Path.of("results.md"), Report.render(scores));
    Files.writeString(Path.of("ratios.svg"), Chart.draw(scores));
  }
}
