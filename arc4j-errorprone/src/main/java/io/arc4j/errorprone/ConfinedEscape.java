package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** Something that is confined to one thread is given to another. */
@BugPattern(
    summary = "Something that is confined to one thread is given to another.",
    severity = BugPattern.SeverityLevel.ERROR,
    linkType = BugPattern.LinkType.NONE)
public final class ConfinedEscape extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public ConfinedEscape() {}
}
