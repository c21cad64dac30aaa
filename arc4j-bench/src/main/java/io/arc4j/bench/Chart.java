package io.arc4j.bench;

import static java.util.Objects.requireNonNull;

import io.arc4j.bench.Targets.Row;
import io.arc4j.bench.Targets.Table;
import io.arc4j.bench.Targets.Target;
import java.util.List;
import java.util.Map;

/** An SVG with a bar for each row that has a target: its time as a ratio to its peer's. */
final class Chart {
  private static final int LEFT = 320;
  private static final int PIXELS_PER_RATIO = 200;
  private static final int LINE = 18;
  private static final double MAX_RATIO = 2;

  private Chart() {}

  static String draw(Map<String, Score> scores) {
    var body = new StringBuilder();
    int y = LINE;
    body.append(
        text(
            8,
            y,
            "Time as a ratio to the peer's, which is the dotted line. A black tick is the target.",
            "normal"));
    for (Table table : Targets.TABLES) {
      Score peer = scores.get(table.rows().getFirst().benchmark());
      List<Row> rows =
          table.rows().stream()
              .filter(row -> row.target() != null && scores.containsKey(row.benchmark()))
              .toList();
      if (peer != null && !rows.isEmpty()) {
        y += LINE + 6;
        body.append(
            text(8, y, table.title() + " (" + table.rows().getFirst().label() + ")", "bold"));
        for (Row row : rows) {
          y += LINE;
          body.append(bar(y, row, requireNonNull(scores.get(row.benchmark())), peer));
        }
      }
    }
    return """
    <svg xmlns="http://www.w3.org/2000/svg" width="800" height="%1$s" font-family="sans-serif" font-size="12">
    <rect width="800" height="%1$s" fill="white"/>
    %2$s<path d="M%3$s 28V%1$s" stroke="gray" stroke-dasharray="2 3"/>
    </svg>
    """
        .formatted(y + LINE, body, x(1));
  }

  private static String bar(int y, Row row, Score score, Score peer) {
    Target target = requireNonNull(row.target());
    double ratio = score.nanos() / peer.nanos();
    boolean met = target.isMet(score, peer);
    return text(20, y, row.label(), "normal")
        + "<rect x='%s' y='%s' width='%s' height='12' fill='%s'/>\n"
            .formatted(LEFT, y - 10, x(ratio) - LEFT + 1, met ? "#4878a8" : "#d1603d")
        + "<path d='M%s %sv16' stroke='black'/>\n".formatted(x(target.ratio()), y - 12)
        + text(
            x(Math.max(ratio, target.ratio())) + 8,
            y,
            Report.figure(ratio) + (met ? "" : " missed"),
            "normal");
  }

  private static int x(double ratio) {
    return LEFT + (int) Math.round(Math.min(ratio, MAX_RATIO) * PIXELS_PER_RATIO);
  }

  private static String text(int x, int y, String label, String weight) {
    return "<text x='%s' y='%s' font-weight='%s'>%s</text>\n"
        .formatted(x, y, weight, label.replace("`", ""));
  }
}
