<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.arc4j</groupId>
    <artifactId>arc4j-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>arc4j-netty</artifactId>
  <description>Passes blocks to Netty, and charges Netty's buffers to a budget.</description>

  <dependencies>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j</artifactId>
    </dependency>
    <dependency>
      <!-- The user has it already, and chooses between 4.1 and 4.2. -->
      <groupId>io.netty</groupId>
      <artifactId>netty-buffer</artifactId>
      <version>${netty.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-codec-http</artifactId>
      <version>${netty.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport-native-epoll</artifactId>
      <version>${netty.version}</version>
      <classifier>linux-x86_64</classifier>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j-junit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <!-- The jar plugin reads the descriptor in Maven's JVM, which may be JDK 17. -->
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
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>--enable-native-access=ALL-UNNAMED</argLine>
          <systemPropertyVariables>
            <io.netty.leakDetection.level>paranoid</io.netty.leakDetection.level>
          </systemPropertyVariables>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <additionalOptions>
            <option>--snippet-path "${project.build.testSourceDirectory}"</option>
          </additionalOptions>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
