package io.arc4j.bench;

import io.arc4j.bench.Targets.Row;
import io.arc4j.bench.Targets.Size;
import io.arc4j.bench.Targets.Table;
import io.arc4j.bench.Targets.Target;
import java.util.Locale;
import java.util.Map;

/** The Markdown tables that set a run's scores against the targets. */
final class Report {
  private Report() {}

  /** Renders the rows that {@code scores} has; a ratio needs the peer from the same run. */
  static String render(Map<String, Score> scores) {
    var out = new StringBuilder();
    for (Table table : Targets.TABLES) {
      Score peer = scores.get(table.rows().getFirst().benchmark());
      if (peer != null) {
        out.append(String.format(Locale.ROOT, "| %s | ns | B | ratio | target |\n", table.title()));
        out.append("|---|--:|--:|--:|---|\n");
        for (Row row : table.rows()) {
          Score score = scores.get(row.benchmark());
          if (score != null) {
            out.append(line(row, score, peer));
          }
        }
        out.append('\n');
      }
    }
    out.append(underLoad(scores));
    var sizes = new StringBuilder();
    for (Size size : Targets.SIZES) {
      double bytes = bytes(scores, size.benchmark());
      bytes -= size.less().stream().mapToDouble(part -> bytes(scores, part)).sum();
      if (!Double.isNaN(bytes)) {
        sizes.append(String.format(Locale.ROOT, "| %s | %d |\n", size.label(), Math.round(bytes)));
      }
    }
    return sizes.isEmpty() ? out.toString() : out + "| Size | B |\n|---|--:|\n" + sizes;
  }

  private static String underLoad(Map<String, Score> scores) {
    var rows = new StringBuilder();
    for (Row row : Targets.UNDER_LOAD) {
      Score score = scores.get(row.benchmark());
      if (score != null) {
        double latency = score.figure(PipelineProfiler.LATENCY);
        rows.append(
            String.format(
                Locale.ROOT,
                "| %s | %s | %,.0f |\n",
                row.label(),
                Double.isNaN(latency) ? "" : figure(latency),
                score.figure(PipelineProfiler.RESIDENT)));
      }
    }
    return rows.isEmpty()
        ? ""
        : "| Under load | 99.9th percentile, us | peak resident MiB |\n"
            + "|---|--:|--:|\n"
            + rows
            + "\n";
  }

  private static String line(Row row, Score score, Score peer) {
    double ratio = score.nanos() / peer.nanos();
    long bytes = Math.round(score.bytes());
    String verdict = "";
    Target target = row.target();
    if (target != null) {
      boolean met = target.isMet(score, peer);
      verdict =
          target.ratio()
              + (target.bytes() == Target.ANY_BYTES ? "" : ", " + target.bytes() + " B")
              + (met ? ": met" : ": **missed**");
    }
    return String.format(
        Locale.ROOT,
        "| %s | %s +/- %s | %d | %s | %s |\n",
        row.label(),
        figure(score.nanos()),
        figure(score.error()),
        bytes,
        figure(ratio),
        verdict);
  }

  static String figure(double value) {
    return String.format(
        Locale.ROOT, value < 0.01 ? "%.4f" : value < 100 ? "%.2f" : "%,.0f", value);
  }

  private static double bytes(Map<String, Score> scores, String footprint) {
    Score score = scores.get("Footprint." + footprint);
    return score == null ? Double.NaN : score.bytes();
  }
}
