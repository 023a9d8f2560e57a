// Package worker runs jobs in other processes of the same program, with bounds on
// CPU time and memory. A goroutine cannot be stopped, and a stack overflow or a
// failed allocation ends its whole process, so templates and builds run here.
//
// A package declares a [Job] as a package-level variable. A worker is the same
// executable with the job's name in its environment: when it initialises that
// variable, it serves the job and never reaches main. So programs that import
// the library, and test binaries, need no code of their own.
//
// Input and output travel by gob; see [Object] for YAML data. Workers are kept
// for later jobs, and end when they have been idle for a while or their parent ends.
package worker
