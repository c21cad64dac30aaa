package io.arc4j.errorprone;

import com.sun.source.tree.Tree;
import io.arc4j.errorprone.World.Cell;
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
record Status(
    Role role,
    Set<Flag> flags,
    @Nullable Tree endedAt,
    Set<Cell> lenders,
    @Nullable Tree expiredAt,
    @Nullable Stored stored) {
  enum Role {
    /** The method must close it or hand it on. */
    OWNED,
    /** A field of this object owns it. */
    FIELD,
    /** The method must not close it. */
    BORROWED,
    /** It has been handed on, or nothing says whose it is. */
    EITHER
  }

  enum Flag {
    /** A finding about its use may be an error. See the package's documentation. */
    BASIC,
    /** So may a finding about who owns it. */
    BASIC_ROLE,
    /** An owner has been made from it, which may keep what it lent alive. */
    SHARED,
    /** Only its own thread may use it. */
    CONFINED,
    /** It needs its lenders themselves to be open, and not just their values to be alive. */
    NEEDS_HANDLE,
    /** It is a collection of borrowed values, which is harmless until it leaves the method. */
    COLLECTION
  }

  /** Something that will be a mistake if the owner ends first. */
  record Stored(Tree where, Mistake mistake, boolean isBasic) {}

  static Status of(Role role, boolean isBasic) {
    Set<Flag> flags = isBasic ? Set.of(Flag.BASIC, Flag.BASIC_ROLE) : Set.of();
    return new Status(role, flags, null, Set.of(), null, null);
  }

  boolean is(Flag flag) {
    return flags.contains(flag);
  }

  boolean mustBeClosed() {
    return endedAt == null && (role == Role.OWNED || role == Role.FIELD);
  }

  Status as(Role next) {
    return new Status(next, flags, endedAt, lenders, expiredAt, stored);
  }

  Status with(Flag flag, boolean isSet) {
    Set<Flag> next = EnumSet.of(flag);
    next.addAll(flags);
    if (!isSet) {
      next.remove(flag);
    }
    return new Status(role, next, endedAt, lenders, expiredAt, stored);
  }

  Status ended(Tree at) {
    return new Status(role, flags, endedAt == null ? at : endedAt, lenders, expiredAt, null);
  }

  Status lentBy(Set<Cell> owners) {
    return new Status(role, flags, endedAt, Set.copyOf(owners), expiredAt, stored);
  }

  Status expired(@Nullable Tree closeOfLender) {
    return new Status(role, flags, endedAt, Set.of(), closeOfLender, stored);
  }

  Status stored(@Nullable Stored at) {
    return new Status(role, flags, endedAt, lenders, expiredAt, at);
  }
}
