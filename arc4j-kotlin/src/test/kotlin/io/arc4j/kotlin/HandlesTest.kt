package io.arc4j.kotlin

import io.arc4j.Strong
import io.arc4j.junit.LeakCheck
import java.io.IOException
import java.io.StringReader
import java.util.concurrent.CountDownLatch
import java.util.concurrent.Future
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.api.extension.ExtendWith

@ExtendWith(LeakCheck::class)
class HandlesTest {
  private val closed = mutableListOf<String>()

  private fun open(name: String) = Strong.of(name) { closed += it }

  private fun openBroken() = Strong.of("broken") { error("deinit") }

  @Test
  fun useIsTheStandardFunctionAndCloses() {
    val length = open("value").use { it.get().length }

    assertThat(length).isEqualTo(5)
    assertThat(closed).containsExactly("value")
  }

  @Test
  fun borrowLeavesTheHandleOpenAndConsumeDoesNot() {
    val handle = open("value")

    assertThat(handle.borrow { it.length }).isEqualTo(5)
    assertThat(handle.counts().strong).isOne()
    handle.consume {
      assertThat(handle.isOpen).isFalse()
      assertThat(closed).isEmpty()
    }

    assertThat(closed).containsExactly("value")
    assertThrows<IllegalStateException> { handle.borrow {} }
    assertThrows<IllegalStateException> { handle.consume {} }
  }

  @Test
  fun aReturnOutOfTheBlockLetsGo() {
    fun length(): Int {
      open("value").consume {
        return it.length
      }
    }

    assertThat(length()).isEqualTo(5)
    assertThat(closed).containsExactly("value")
  }

  @Test
  fun theBlocksFailureComesFirstAndUnwrapped() {
    val failure = assertThrows<IOException> { openBroken().consume { throw IOException() } }

    assertThat(failure.suppressed.map { it.message }).containsExactly("deinit")
  }

  @Test
  fun aResultIsClosedIfTheDeinitKeepsItFromItsReceiver() {
    assertThrows<IllegalStateException> { openBroken().consume { open("result") }.get() }

    assertThat(closed).containsExactly("result")
  }

  @Test
  fun aChildKeepsItsParentUnlessItFailsToOpen() {
    val child =
      open("parent").use { parent ->
        assertThrows<IOException> {
          parent.openChild<String, AutoCloseable> { throw IOException() }
        }
        parent.openChild({ closed += it }) { "child of $it" }
      }
    assertThat(closed).isEmpty()

    child.close()

    assertThat(closed).containsExactly("child of parent", "parent")
  }

  @Test
  fun aBuiltValueClosesItsPartsNewestFirst() {
    val built = buildStrong { it.own(open("a")).get() + it.own(open("b")).get() }
    assertThat(closed).isEmpty()

    assertThat(built.consume { it }).isEqualTo("ab")
    assertThat(closed).containsExactly("b", "a")
  }

  @Test
  fun aBuiltValueThatNothingWouldCloseIsRefused() {
    assertThatThrownBy { buildStrong { StringReader(it.own(open("a")).get()) } }
      .hasMessageContaining("scope.own(value)")
    assertThat(closed).containsExactly("a")

    assertThat(buildStrong { it.own(StringReader("b")) }.consume { it.readText() }).isEqualTo("b")
  }

  @Test
  @Timeout(60)
  fun aBuildThatFailsCancelsItsForks() {
    assertThatThrownBy {
        buildStrong<String> { scope ->
          scope.fork { CountDownLatch(1).await() }
          error("failed")
        }
      }
      .hasMessage("failed")
  }

  @Test
  @Timeout(60)
  fun aReturnOutOfABuildCancelsItsForks() {
    fun giveUp(): Future<*> {
      buildStrong<String> { scope ->
        return scope.fork { CountDownLatch(1).await() }
      }
      error("The block has returned.")
    }

    assertThat(giveUp().isDone).isTrue()
  }

  @Test
  @Timeout(60)
  fun aBuiltValueCanCancelItsForks() {
    val built = buildStrong { scope ->
      scope.fork { CountDownLatch(1).await() }.also { scope.own(AutoCloseable(scope::cancel)) }
    }

    assertThat(built.consume { it }.isDone).isTrue()
  }

  @Test
  @LeakCheck.Off
  fun aChainOfBuiltValuesMayBeAnyLength() {
    var chain = open("first")
    repeat(100_000) { chain = buildStrong { it.own(chain).get() } }

    chain.close()

    assertThat(closed).containsExactly("first")
  }
}
