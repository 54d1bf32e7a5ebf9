/* For assembly that marks the targets of indirect branches. Gantry's own code has no such marks, so __CET__ is never
   defined, and an object must not claim to have them. */

#ifndef _CET_H_INCLUDED
#define _CET_H_INCLUDED

#ifdef __ASSEMBLER__
#define _CET_ENDBR
#endif

#endif
