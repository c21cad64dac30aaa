package io.arc4j.errorprone.internal.flow;

import com.sun.source.tree.Tree;
import io.arc4j.errorprone.internal.flow.PathState.Tracked;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What has happened to one owner or borrowed value.
 *
 * @param endedAt what closed, moved or consumed it
 * @param lenders the owners without which it may die
 * @param expiredAt what closed one of those
 * @param stored where it, or something that it lent, was left for later
 */
public record Status(
    Role role,
    Set<Flag> flags,
    @Nullable Tree endedAt,
    Set<Tracked> lenders,
    @Nullable Tree expiredAt,
    @Nullable Stored stored) {
  public enum Role {
    /** The method must close it or hand it on. */
    OWNED,
    /**
     * It was owned, and has been shown to code that may have kept it or found it empty. If the
     * method uses it again, it is still owned.
     */
    PASSED,
    /** A field of this object owns it. */
    FIELD,
    /** The method must not close it. */
    BORROWED,
    /** It has been handed on, or nothing says whose it is. */
    EITHER
  }

  public enum Flag {

    /** An owner has been made from it, which may keep what it lent alive. */
    SHARED,
    /** Only its own thread may use it. */
    CONFINED,
    /** It needs its lenders themselves to be open, and not just their values to be alive. */
    NEEDS_HANDLE,
    /** It is a collection, an optional or a future, whose contents are what must be closed. */
    CONTENTS,
    /** It is a collection of borrowed values, which is harmless until it leaves the method. */
    COLLECTION
  }

  /** Something that will be a mistake if the owner ends first. */
  public record Stored(Tree where, Hazard hazard) {}

  /** What was left for later. */
  public enum Hazard {
    /** The owner itself. */
    OWNER,
    /** Something that it lent. */
    LOAN,
    /** A task that needs it. */
    TASK,
    /** The owner, with code that does not say whether it keeps it. */
    SINK
  }

  public static Status of(Role role) {
    return new Status(role, Set.of(), null, Set.of(), null, null);
  }

  public boolean is(Flag flag) {
    return flags.contains(flag);
  }

  public boolean mustBeClosed() {
    return endedAt == null && (role == Role.OWNED || role == Role.FIELD);
  }

  public Status as(Role next) {
    return new Status(next, flags, endedAt, lenders, expiredAt, stored);
  }

  public Status with(Flag flag, boolean isSet) {
    Set<Flag> next = EnumSet.of(flag);
    next.addAll(flags);
    if (!isSet) {
      next.remove(flag);
    }
    return new Status(role, next, endedAt, lenders, expiredAt, stored);
  }

  public Status ended(Tree at) {
    return new Status(role, flags, endedAt == null ? at : endedAt, lenders, expiredAt, null);
  }

  public Status lentBy(Set<Tracked> owners) {
    return new Status(role, flags, endedAt, Set.copyOf(owners), expiredAt, stored);
  }

  public Status expired(@Nullable Tree closeOfLender) {
    return new Status(role, flags, endedAt, Set.of(), closeOfLender, stored);
  }

  public Status stored(@Nullable Stored at) {
    return new Status(role, flags, endedAt, lenders, expiredAt, at);
  }
}
