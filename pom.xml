<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.arc4j</groupId>
  <artifactId>arc4j-parent</artifactId>
  <version>0.3.0</version>
  <packaging>pom</packaging>

  <description>Swift's automatic reference counting as a Java library.</description>

  <modules>
    <module>arc4j</module>
    <module>arc4j-junit</module>
    <module>arc4j-errorprone</module>
    <module>arc4j-caffeine</module>
    <module>arc4j-netty</module>
    <module>arc4j-kotlin</module>
    <module>arc4j-jcstress</module>
    <module>arc4j-bench</module>
    <module>arc4j-examples</module>
    <module>arc4j-it</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- Fixed, so that two builds give the same jars. -->
    <project.build.outputTimestamp>2026-12-25T00:00:00Z</project.build.outputTimestamp>
    <maven.compiler.failOnWarning>true</maven.compiler.failOnWarning>
    <errorprone.version>2.53.0</errorprone.version>
    <junit.version>5.14.5</junit.version>
    <caffeine.version>3.3.1</caffeine.version>
    <h2.version>2.3.232</h2.version>
    <rocksdb.version>11.8.1</rocksdb.version>
    <netty.version>4.2.21.Final</netty.version>
    <arrow.version>19.0.0</arrow.version>
    <micrometer.version>1.18.0</micrometer.version>
    <reactor.version>3.9.0</reactor.version>
    <failIfNoTests>true</failIfNoTests>
    <!-- InvalidSnippet rejects external snippets, which javadoc checks instead. -->
    <errorprone>-Xplugin:ErrorProne -Xep:InvalidSnippet:OFF -XepOpt:Arc4j:Strict=true -XepExcludedPaths:.*/(generated-(test-)?sources|src/stubs)/.*</errorprone>
    <nullaway>-Xep:NullAway:ERROR -Xep:RequireExplicitNullMarking:ERROR -XepOpt:NullAway:OnlyNullMarked=true -XepOpt:NullAway:JSpecifyMode=true</nullaway>
    <no.nullaway>-Xep:NullAway:OFF -Xep:RequireExplicitNullMarking:OFF</no.nullaway>
    <!-- The `format` profile turns the check into a rewrite. -->
    <format>check</format>
    <ktfmt.options>--dry-run --set-exit-if-changed</ktfmt.options>
    <format.phase>verify</format.phase>
    <javac.package>jdk.compiler/com.sun.tools.javac</javac.package>
    <!-- For tests that run Error Prone in their own JVM. -->
    <javac.access>
      --add-exports=${javac.package}.api=ALL-UNNAMED
      --add-exports=${javac.package}.file=ALL-UNNAMED
      --add-exports=${javac.package}.main=ALL-UNNAMED
      --add-exports=${javac.package}.model=ALL-UNNAMED
      --add-exports=${javac.package}.parser=ALL-UNNAMED
      --add-exports=${javac.package}.processing=ALL-UNNAMED
      --add-exports=${javac.package}.tree=ALL-UNNAMED
      --add-exports=${javac.package}.util=ALL-UNNAMED
      --add-opens=${javac.package}.code=ALL-UNNAMED
      --add-opens=${javac.package}.comp=ALL-UNNAMED
    </javac.access>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.arc4j</groupId>
        <artifactId>arc4j</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.arc4j</groupId>
        <artifactId>arc4j-junit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.arc4j</groupId>
        <artifactId>arc4j-caffeine</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>org.junit</groupId>
        <artifactId>junit-bom</artifactId>
        <version>${junit.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <release>22</release>
            <fork>true</fork>
            <compilerArgs>
              <!-- exports: JSpecify is `requires static`. path: a module of tests has no main classes.
                   processing: processors claim only their own annotations.
                   try: closing a handle early, or holding one without touching it, is proper use. -->
              <arg>-Xlint:all,-exports,-path,-processing,-try</arg>
              <arg>-XDcompilePolicy=simple</arg>
              <arg>--should-stop=ifError=FLOW</arg>
              <arg>-J--add-exports=${javac.package}.api=ALL-UNNAMED</arg>
              <arg>-J--add-exports=${javac.package}.file=ALL-UNNAMED</arg>
              <arg>-J--add-exports=${javac.package}.main=ALL-UNNAMED</arg>
              <arg>-J--add-exports=${javac.package}.model=ALL-UNNAMED</arg>
              <arg>-J--add-exports=${javac.package}.parser=ALL-UNNAMED</arg>
              <arg>-J--add-exports=${javac.package}.processing=ALL-UNNAMED</arg>
              <arg>-J--add-exports=${javac.package}.tree=ALL-UNNAMED</arg>
              <arg>-J--add-exports=${javac.package}.util=ALL-UNNAMED</arg>
              <arg>-J--add-opens=${javac.package}.code=ALL-UNNAMED</arg>
              <arg>-J--add-opens=${javac.package}.comp=ALL-UNNAMED</arg>
              <!-- As in .mvn/jvm.config. Alone, the first flag cuts the code cache to 48 MB. -->
              <arg>-J-XX:TieredStopAtLevel=1</arg>
              <arg>-J-XX:ReservedCodeCacheSize=240m</arg>
            </compilerArgs>
            <annotationProcessorPaths>
              <path>
                <groupId>com.google.errorprone</groupId>
                <artifactId>error_prone_core</artifactId>
                <version>${errorprone.version}</version>
              </path>
              <path>
                <groupId>com.uber.nullaway</groupId>
                <artifactId>nullaway</artifactId>
                <version>0.14.4</version>
              </path>
            </annotationProcessorPaths>
          </configuration>
          <executions>
            <execution>
              <id>default-compile</id>
              <configuration>
                <compilerArgs combine.children="append">
                  <arg>${errorprone} ${nullaway}</arg>
                </compilerArgs>
              </configuration>
            </execution>
            <execution>
              <id>default-testCompile</id>
              <configuration>
                <useModulePath>false</useModulePath>
                <compilerArgs combine.children="append">
                  <arg>${errorprone} ${no.nullaway}</arg>
                </compilerArgs>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <useModulePath>false</useModulePath>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-source-plugin</artifactId>
          <version>3.4.0</version>
          <executions>
            <execution>
              <goals>
                <goal>jar-no-fork</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-javadoc-plugin</artifactId>
          <version>3.12.0</version>
          <configuration>
            <doclint>all</doclint>
            <failOnWarnings>true</failOnWarnings>
            <notimestamp>true</notimestamp>
            <quiet>true</quiet>
          </configuration>
          <executions>
            <execution>
              <goals>
                <goal>jar</goal>
              </goals>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <groupId>org.codehaus.mojo</groupId>
          <artifactId>exec-maven-plugin</artifactId>
          <version>3.6.4</version>
          <configuration>
            <executable>java</executable>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <artifactId>maven-toolchains-plugin</artifactId>
        <version>3.3.0</version>
        <executions>
          <execution>
            <!-- Maven prints this id when no JDK matches; the plugin's own message does not say what to do. -->
            <id>needs JDK 25 or later - if none is found, install one such as Temurin 25</id>
            <goals>
              <goal>select-jdk-toolchain</goal>
            </goals>
            <configuration>
              <version>[25,)</version>
              <!-- Otherwise exec runs whichever java is on the PATH. -->
              <useJdk>Never</useJdk>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <inherited>false</inherited>
        <executions>
          <execution>
            <!-- Through exec, because the formatter plugins parse in Maven's JVM, which may be JDK 17. -->
            <id>format</id>
            <phase>${format.phase}</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <includePluginDependencies>true</includePluginDependencies>
              <arguments>
                <argument>--add-exports=${javac.package}.api=ALL-UNNAMED</argument>
                <argument>--add-exports=${javac.package}.code=ALL-UNNAMED</argument>
                <argument>--add-exports=${javac.package}.file=ALL-UNNAMED</argument>
                <argument>--add-exports=${javac.package}.parser=ALL-UNNAMED</argument>
                <argument>--add-exports=${javac.package}.tree=ALL-UNNAMED</argument>
                <argument>--add-exports=${javac.package}.util=ALL-UNNAMED</argument>
                <argument>-classpath</argument>
                <classpath/>
                <argument>config/Format.java</argument>
                <argument>${format}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
        <dependencies>
          <dependency>
            <groupId>com.google.googlejavaformat</groupId>
            <artifactId>google-java-format</artifactId>
            <version>2.0.0</version>
          </dependency>
        </dependencies>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>fray</id>
      <modules>
        <module>arc4j-fray</module>
      </modules>
    </profile>
    <profile>
      <id>format</id>
      <properties>
        <format>replace</format>
        <ktfmt.options/>
        <format.phase>validate</format.phase>
      </properties>
      <build>
        <!-- The Kotlin module can run its formatter only once the core has been compiled. -->
        <defaultGoal>compile</defaultGoal>
      </build>
    </profile>
  </profiles>
</project>
