package io.arc4j.errorprone;

import com.google.errorprone.BugPattern;
import java.io.Serial;

/** Something that is only borrowed is kept, returned or closed as if it were owned. */
@BugPattern(
    summary = "Something that is only borrowed is kept, returned or closed as if it were owned.",
    severity = BugPattern.SeverityLevel.WARNING,
    linkType = BugPattern.LinkType.NONE)
public final class BorrowTakenAsOwned extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public BorrowTakenAsOwned() {}
}
