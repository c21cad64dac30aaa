<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.arc4j</groupId>
    <artifactId>arc4j-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>arc4j</artifactId>
  <description>Handles that close a shared resource the moment its last owner lets go.</description>

  <properties>
    <excludedGroups>slow</excludedGroups>
  </properties>

  <dependencies>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.lincheck</groupId>
      <artifactId>lincheck</artifactId>
      <version>3.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <!-- At the version that Lincheck brings. -->
      <groupId>net.bytebuddy</groupId>
      <artifactId>byte-buddy-agent</artifactId>
      <version>1.14.12</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm</artifactId>
      <version>9.9.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <version>${h2.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.zaxxer</groupId>
      <artifactId>HikariCP</artifactId>
      <version>7.1.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.xerial</groupId>
      <artifactId>sqlite-jdbc</artifactId>
      <version>3.54.1.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <!-- One plain jar: all for Java 17, but for off-heap memory, which needs 22. -->
          <execution>
            <id>default-compile</id>
            <configuration>
              <release>17</release>
              <excludes>
                <exclude>**/offheap/**</exclude>
              </excludes>
              <compilerArgs combine.children="append">
                <arg>-implicit:none</arg>
                <!-- Annotations that the source names, and that the jar must not hold. -->
                <arg>--patch-module=io.arc4j=${project.basedir}/src/stubs</arg>
              </compilerArgs>
            </configuration>
          </execution>
          <execution>
            <id>off-heap</id>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <includes>
                <include>module-info.java</include>
                <include>**/offheap/**</include>
              </includes>
              <compilerArgs combine.children="append">
                <arg>-implicit:none</arg>
                <arg>${errorprone} ${nullaway}</arg>
              </compilerArgs>
            </configuration>
          </execution>
          <execution>
            <!-- The step above has rewritten the descriptor for Java 22. -->
            <id>module-descriptor</id>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <release>17</release>
              <proc>none</proc>
              <failOnWarning>false</failOnWarning>
              <includes>
                <include>module-info.java</include>
              </includes>
              <compilerArgs combine.self="override">
                <arg>-implicit:none</arg>
              </compilerArgs>
            </configuration>
          </execution>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <!-- The tests run under LeakCheck, whose own module is built after this one. -->
              <compileSourceRoots>
                <root>${project.build.testSourceDirectory}</root>
                <root>${project.basedir}/../arc4j-junit/src/main/java/io</root>
              </compileSourceRoots>
              <release>17</release>
              <testExcludes>
                <exclude>**/offheap/**</exclude>
                <exclude>**/soak/**</exclude>
                <exclude>**/faults/**</exclude>
              </testExcludes>
            </configuration>
          </execution>
          <execution>
            <id>off-heap-tests</id>
            <goals>
              <goal>testCompile</goal>
            </goals>
            <configuration>
              <useModulePath>false</useModulePath>
              <testIncludes>
                <include>**/offheap/**</include>
                <include>**/soak/**</include>
                <include>**/faults/**</include>
              </testIncludes>
              <compilerArgs combine.children="append">
                <arg>-implicit:none</arg>
                <arg>${errorprone} ${no.nullaway}</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <!-- A value that the leak log watches takes the slow paths, and would hide the usual ones. -->
              <argLine>-Darc4j.leaks=off --enable-native-access=ALL-UNNAMED -Xmx1g</argLine>
              <forkCount>2</forkCount>
              <includes>
                <include>**/*Test.java</include>
              </includes>
              <excludes>
                <exclude>**/*LincheckTest.java</exclude>
              </excludes>
            </configuration>
          </execution>
          <execution>
            <!-- Apart, because Lincheck rewrites the classes that it loads. A search uses one core. -->
            <id>lincheck</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <forkCount>2</forkCount>
              <argLine>-Darc4j.leaks=off -XX:+EnableDynamicAgentLoading --sun-misc-unsafe-memory-access=allow -Xshare:off</argLine>
              <includes>
                <include>**/*LincheckTest.java</include>
              </includes>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <excludePackageNames>io.arc4j.internal:io.arc4j.internal.*:io.arc4j.leaks.record:io.arc4j.offheap.pool:io.arc4j.kotlin:kotlin.internal</excludePackageNames>
          <sourcepath>${project.build.sourceDirectory};${project.basedir}/src/stubs</sourcepath>
          <additionalOptions>
            <option>--snippet-path "${project.build.testSourceDirectory}"</option>
          </additionalOptions>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- The unit tests of all but off-heap memory, on the `java` that this names. -->
      <id>older-java</id>
      <activation>
        <property>
          <name>older.java</name>
        </property>
      </activation>
      <build>
        <defaultGoal>test-compile surefire:test@older-java</defaultGoal>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <execution>
                <id>older-java</id>
                <configuration>
                  <jvm>${older.java}</jvm>
                  <argLine>-Darc4j.leaks=off -Xmx1g</argLine>
                  <includes>
                    <include>**/*Test.java</include>
                  </includes>
                  <excludes>
                    <exclude>**/*LincheckTest.java</exclude>
                    <exclude>**/offheap/**</exclude>
                    <exclude>**/soak/**</exclude>
                    <exclude>**/faults/**</exclude>
                  </excludes>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <!-- The tests that are tagged as too slow for every build. -->
      <id>slow</id>
      <properties>
        <groups>slow</groups>
        <excludedGroups/>
      </properties>
      <build>
        <defaultGoal>test-compile surefire:test@default-test</defaultGoal>
      </build>
    </profile>
    <profile>
      <id>soak</id>
      <properties>
        <test>SoakTest</test>
      </properties>
      <build>
        <defaultGoal>test-compile surefire:test@default-test</defaultGoal>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <configuration>
              <systemPropertyVariables>
                <soak.operations>1000000000</soak.operations>
                <soak.seconds>1800</soak.seconds>
              </systemPropertyVariables>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <id>pit</id>
      <properties>
        <!-- Large tests repeat smaller ones, at a size that each surviving mutant would wait for. -->
        <excludedGroups>slow,large</excludedGroups>
      </properties>
      <build>
        <defaultGoal>test-compile pitest:mutationCoverage</defaultGoal>
        <plugins>
          <plugin>
            <groupId>org.pitest</groupId>
            <artifactId>pitest-maven</artifactId>
            <version>1.30.2</version>
            <configuration>
              <!-- PIT ignores the toolchain. On an older JDK it runs no test, which this catches. -->
              <mutationThreshold>87</mutationThreshold>
              <threads>2</threads>
              <timeoutConstant>2000</timeoutConstant>
              <outputFormats>HTML,CSV</outputFormats>
              <parseSurefireConfig>false</parseSurefireConfig>
              <jvmArgs>
                <arg>--enable-native-access=ALL-UNNAMED</arg>
                <arg>-Darc4j.leaks=off</arg>
                <arg>-Xmx1g</arg>
                <arg>-XX:TieredStopAtLevel=1</arg>
                <arg>-XX:+EnableDynamicAgentLoading</arg>
                <arg>-Djdk.attach.allowAttachSelf=true</arg>
              </jvmArgs>
              <!-- These change no result: they pause, or prepare for a full stack or heap. -->
              <excludedClasses>
                <class>*.Backoff</class>
                <class>*.Headroom</class>
                <class>*Startup</class>
              </excludedClasses>
              <!-- These run other JVMs, or rewrite the classes themselves, and so see no mutant. -->
              <excludedTestClasses>
                <class>*LincheckTest*</class>
                <class>*SoakTest</class>
                <class>*InjectionTest</class>
                <class>*LongLifeTest</class>
                <class>*NativeCallersTest</class>
                <class>*ProductionModeTest</class>
                <class>*LayersTest</class>
              </excludedTestClasses>
            </configuration>
            <dependencies>
              <dependency>
                <groupId>org.pitest</groupId>
                <artifactId>pitest-junit5-plugin</artifactId>
                <version>1.2.3</version>
              </dependency>
            </dependencies>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <!-- Fails if this version would break a program written against the jar that `baseline` names. -->
      <id>compatibility</id>
      <activation>
        <property>
          <name>baseline</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <groupId>com.github.siom79.japicmp</groupId>
            <artifactId>japicmp-maven-plugin</artifactId>
            <version>0.27.0</version>
            <configuration>
              <oldVersion>
                <file>
                  <path>${baseline}</path>
                </file>
              </oldVersion>
              <parameter>
                <excludes>
                  <exclude>io.arc4j.internal</exclude>
                  <exclude>io.arc4j.leaks.record</exclude>
                  <exclude>io.arc4j.offheap.pool</exclude>
                  <!-- The breaks that CHANGELOG.md lists. -->
                  <exclude>io.arc4j.junit</exclude>
                  <exclude>io.arc4j.Strong#transfer(io.arc4j.Action)</exclude>
                </excludes>
                <!-- It looks for the JDK's classes in Maven's JVM, which may be JDK 17. -->
                <ignoreMissingClassesByRegularExpressions>
                  <expression>java\.lang\.foreign\..*</expression>
                  <!-- Each version's own internals are not on the other's class path. -->
                  <expression>io\.arc4j\.internal\..*</expression>
                </ignoreMissingClassesByRegularExpressions>
                <!-- OwningQueue has lost a superclass that was not public. Lost methods still fail. -->
                <overrideCompatibilityChangeParameters>
                  <overrideCompatibilityChangeParameter>
                    <compatibilityChange>SUPERCLASS_REMOVED</compatibilityChange>
                    <binaryCompatible>true</binaryCompatible>
                    <sourceCompatible>true</sourceCompatible>
                    <semanticVersionLevel>PATCH</semanticVersionLevel>
                  </overrideCompatibilityChangeParameter>
                </overrideCompatibilityChangeParameters>
                <onlyModified>true</onlyModified>
                <breakBuildOnBinaryIncompatibleModifications>true</breakBuildOnBinaryIncompatibleModifications>
                <breakBuildOnSourceIncompatibleModifications>true</breakBuildOnSourceIncompatibleModifications>
                <ignoreMissingOldVersion>false</ignoreMissingOldVersion>
              </parameter>
            </configuration>
            <executions>
              <execution>
                <phase>verify</phase>
                <goals>
                  <goal>cmp</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
